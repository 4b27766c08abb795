"""Tick lists, and asks that take no answer."""

import pytest
from playwright.sync_api import expect

from support.dialogs import enabled_servers, project_with_servers, unreadable_program


@pytest.mark.real_cli("claude")
def test_all_of_a_tick_list_is_chosen_with_one_click(world, board):
    a = world.claude(folder=project_with_servers(world, 2))
    board.open("feed")
    board.button("Choose all").click()
    a.becomes("idle")
    assert enabled_servers(a) == {"s1", "s2"}


def test_what_roost_cannot_read_shows_the_screen_until_it_is_answered_there(world, board):
    a, card = unreadable_program(world), board.open("feed").locator(".ask")
    expect(card).to_contain_text("Attach to answer")
    expect(card.locator(".code")).to_have_text("Launch? Type its code")
    expect(card.get_by_role("button")).to_have_count(0)
    a.keys("Enter")
    expect(card).to_have_count(0)
