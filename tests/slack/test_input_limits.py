"""`/roost` refuses the input that the HTTP API refuses."""

import pytest

from roost import RoostError


def test_too_many_names_are_refused_in_the_same_words(world, link):
    room, client, names = link(world.claude()), world.client, ["x"] * 1001
    for command, call in (
        ("outbox retry", lambda: client.retry("a", names)),
        ("team create crew", lambda: client.team_create("crew", "a", names)),
    ):
        with pytest.raises(RoostError, match="at most 1000 items") as refusal:
            call()
        assert refusal.value.message in room.reply_to(" ".join([command, *names]))
