"""What is kept of an ask once its session has been removed, or it has grown old."""

from dataclasses import replace

from roost.core.facts import Ask
from roost.core.requests import Answer, Request
from roost.core.signals import Source


def without_contents(ask: Ask) -> Ask:
    """Its kind, its title, the files that it named, and who answered how.

    The request and the answer are built from those alone, so a field that is added to either later is erased too.
    """
    asked, given = ask.request, ask.answer
    call = asked.call and replace(asked.call, key="")
    request = Request(asked.kind, asked.title, "\n".join(_files(ask)), call=call, subagent_type=asked.subagent_type)
    return replace(
        ask,
        request=request,
        answer=given and Answer(given.verb, mode=given.mode, by=given.by, via=given.via),
        ending=ask.ending or "session_ended",
        gone_at=ask.raised_at if ask.gone_at is None else ask.gone_at,
        is_erased=True,
    )


def _files(ask: Ask) -> tuple[str, ...]:
    """An edit that was stored without its `files` has the file's name as its subject."""
    request = ask.request
    is_edit = ask.source is Source.HOOK and request.call is not None and request.call.edits
    return request.files or ((request.subject,) if is_edit else ())
