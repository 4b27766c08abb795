from typing import Any

from pydantic import Field

from roost import views
from roost.api.calls import Body, Call, new_router
from roost.core.requests import Answer, Verb
from roost.operations import feed

router = new_router("asks")


class NewAnswer(Body):
    answer: Verb
    message: feed.AnswerMessage = Field(None, description="With `deny`: what to tell the agent.")
    stop: bool = Field(False, description="With `deny`: also end the turn.")
    choices: list[list[str]] = Field([], description="With `choice`: the picks for each question, in order.")
    mode: str | None = Field(None, description="With allowing a plan: one of the ask's `modes`.")
    fields: dict[str, Any] | None = Field(None, description="With allowing a form: its values.")


@router.get("/asks")
async def list_asks(call: Call, all: bool = False) -> list[views.Ask]:
    """The open asks, oldest first. `all` adds the latest that have ended."""
    return feed.list_all(call, include_ended=all)


@router.get("/asks/{id}")
async def show_ask(call: Call, id: str) -> views.Ask:
    """One ask, open or ended."""
    return feed.show(call, id)


@router.post("/asks/{id}/answer")
async def answer_ask(call: Call, id: str, body: NewAnswer) -> views.Ask:
    """Answer an ask. Succeeds only once the agent is seen to have taken this answer."""
    given = Answer(body.answer, body.message, tuple(map(tuple, body.choices)), body.mode, body.fields)
    return await feed.answer(call, id, given, stop=body.stop)
