"""Removing a session from the board."""

import pytest

from support.projects import new_checkout

pytestmark = pytest.mark.anyio


async def test_the_board_says_where_a_removed_worktree_went(world, at_board):
    world.client.new(new_checkout(world.folder("work/shop")).path, name="shop", worktree=True, trust=True)
    world.client.stop("shop")
    async with at_board(world, size=(200, 24)) as person:
        await person.reads("x remove")
        await person.press("x")
        await person.sees("Remove shop?")
        await person.press("enter")
        await person.sees("shop is removed.")
        await person.sees(world.client.trash()[0]["path"])
