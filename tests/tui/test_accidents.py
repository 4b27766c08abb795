"""No answer is given by accident. Each test ends with a denial that is meant, which an earlier `allow` would beat."""

import pytest

from support.plays import bash, call

pytestmark = pytest.mark.anyio


def asking(world, name, *files):
    agent = world.claude(name)
    agent.send(world.play(name, *(call(bash(f"touch {file}")) for file in files)))
    agent.ask()
    return agent


async def denies(person, agent, file):
    await person.reads(f"▌ touch {file}")
    id = agent.ask()["id"]
    await person.press("n")
    answer = await person.until(lambda: agent.client.ask(id)["answer"])
    assert (answer["answer"], answer["message"], (agent.folder / file).exists()) == ("deny", None, False)


async def test_a_key_meant_for_the_ask_before_answers_nothing_even_if_it_is_held(cheap, at_board):
    a = asking(cheap, "a", "harmless", "harmful")
    async with at_board(cheap) as person:
        await person.reads("touch harmless")
        cheap.client.answer(a.ask()["id"], "allow")
        await person.sees("▌ touch harmful")
        for _ in range(4):
            await person.press("y")
            await person.sees("Too soon")
            person.now += 0.5
        await denies(person, a, "harmful")


async def test_the_selection_follows_its_session_and_a_key_waits_when_it_cannot(cheap, at_board):
    first, second = asking(cheap, "first", "one", "two"), asking(cheap, "second", "other")
    async with at_board(cheap) as person:
        await person.reads("▌ touch one")
        cheap.client.answer(first.ask()["id"], "deny")
        await person.sees("▌ touch two")
        assert person.screen().index("second") < person.screen().index("first")
        await person.reads("▌ touch two")
        cheap.client.rm("first", force=True)
        await person.sees("▌ touch other")
        await person.press("y")
        await denies(person, second, "other")


async def test_words_typed_at_the_board_or_just_after_a_key_answer_nothing(cheap, at_board):
    a = asking(cheap, "a", "made")
    async with at_board(cheap) as person:
        await person.reads("touch made")
        await person.bursts(*"why")
        await person.reads("Too soon")
        await person.bursts("s", *"yes")
        await person.reads("│ yes")
        await person.press("escape", "y")
        await person.reads("Too soon")

        attached = []
        person.board.desk.lend_terminal = attached.append
        await person.press("enter")
        await person.until(lambda: attached)
        await person.press("y")
        await person.sees("Too soon")
        await denies(person, a, "made")


async def test_a_message_typed_for_an_ask_that_has_gone_does_not_deny_the_next(cheap, at_board):
    a = asking(cheap, "a", "one", "two")
    async with at_board(cheap) as person:
        await person.reads("touch one")
        await person.bursts("m", *"not one")
        cheap.client.answer(a.ask()["id"], "allow")
        await person.sees("Bash: touch two")
        await person.press("enter")
        await person.sees("is closed")
        await denies(person, a, "two")
