"""Tick lists, and asks that take no answer."""

import pytest

from support.dialogs import enabled_servers, project_with_servers, unreadable_program

pytestmark = pytest.mark.anyio


@pytest.mark.real_cli("claude")
async def test_all_of_a_tick_list_is_picked_with_one_key(world, at_board):
    a = world.claude(folder=project_with_servers(world, 2))
    async with at_board(world) as person:
        await person.reads("a pick all")
        await person.press("a")
        await person.sees("took the answer")
    a.becomes("idle")
    assert enabled_servers(a) == {"s1", "s2"}


async def test_what_roost_cannot_read_shows_the_screen_and_takes_no_key(world, at_board):
    unreadable_program(world)
    async with at_board(world) as person:
        await person.reads("Attach to answer")
        await person.sees("Launch? Type its code")
        await person.press("n")
        await person.sees("does not take n")
