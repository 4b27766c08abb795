"""The checks behind `roost slack check`: both tokens, the app's scopes and the owner's member ID."""

from roost import views
from roost.operations.findings import failed, passed
from roost.slack.credentials import APP_TOKEN, BOT_TOKEN, Credentials
from roost.slack.manifest import SCOPES
from roost.slack.web_api import BAD_CERTIFICATE, OPEN_SOCKET, SlackError, WebApi

_WHERE_TO_FIND = {
    BOT_TOKEN: "It is the app's Bot User OAuth Token, under OAuth & Permissions, and begins with xoxb-.",
    APP_TOKEN: "It is an App-Level Token with connections:write, under Basic Information, and begins with xapp-.",
}


async def checks(api: WebApi, credentials: Credentials) -> list[views.Check]:
    try:
        identity, scopes = await api.call_without_waiting(credentials, "auth.test")
        found = [
            passed(BOT_TOKEN, f"{identity.get('user')} in {identity.get('team')}, from {credentials.source}"),
            _scopes_check(scopes),
        ]
        owner = passed("owner", credentials.owner)
        if identity.get("user_id") == credentials.owner:
            hint = "Copy the member ID from your own profile."
            owner = failed("owner", f"{credentials.owner} is the bot itself", hint)
        found.append(owner)
    except SlackError as failure:
        found = [_failed_check(BOT_TOKEN, failure)]
    try:
        await api.call_without_waiting(credentials, OPEN_SOCKET)
        return [*found, passed(APP_TOKEN, "opens Socket Mode")]
    except SlackError as failure:
        return [*found, _failed_check(APP_TOKEN, failure)]


def _scopes_check(granted: str | None) -> views.Check:
    if granted is None:
        return passed("scopes", "Slack did not list them")
    names = {name.strip() for name in granted.split(",")}
    if missing := [f"{name} (for {purpose})" for name, purpose in SCOPES.items() if name not in names]:
        hint = "Add them under OAuth & Permissions, and install the app again."
        return failed("scopes", f"missing: {', '.join(missing)}", hint)
    return passed("scopes", f"all {len(SCOPES)} are granted")


def _failed_check(token: str, failure: SlackError) -> views.Check:
    if failure.error == BAD_CERTIFICATE:
        return failed(token, failure.message, failure.hint)
    if failure.kind == "outage":
        return failed(token, failure.message, "Check the network, and `slack.api_url` if you have set it.")
    return failed(token, failure.message, failure.hint if failure.kind == "limit" else _WHERE_TO_FIND[token])
