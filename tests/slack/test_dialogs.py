"""Tick lists, and asks that take no answer."""

import pytest

from support.dialogs import enabled_servers, project_with_servers, unreadable_program


@pytest.mark.real_cli("claude")
def test_all_of_a_tick_list_is_picked_with_one_click(world, link):
    room = link(a := world.claude(folder=project_with_servers(world, 2)))
    room.click(room.card("Pick all").buttons["Pick all"])
    a.becomes("idle")
    assert enabled_servers(a) == {"s1", "s2"}


def test_what_roost_cannot_read_is_a_card_with_the_screen_and_no_buttons(world, link):
    room = link(a := unreadable_program(world))
    card = room.post("Launch? Type its code")
    assert ("roost attach a" in card.shown, card.buttons) == (True, {})
    a.keys("Enter")
    room.shows(card, "Answered in the terminal")
