"""Conversations that were begun outside roost."""

from typing_extensions import TypedDict


class Conversation(TypedDict):
    id: str
    agent: str
    folder: str
    updated_at: float
    first_prompt: str
