"""`roost slack check`."""

from roost import views
from roost.operations.findings import failed, passed
from roost.slack.access import APP, BOT, Access
from roost.slack.calls import BAD_CERTIFICATE, OPEN_SOCKET, Calls, Failure
from roost.slack.manifest import SCOPES

_WHERE = {
    BOT: "It is the app's Bot User OAuth Token, under OAuth & Permissions, and begins with xoxb-.",
    APP: "It is an App-Level Token with connections:write, under Basic Information, and begins with xapp-.",
}


async def checks(calls: Calls, access: Access) -> list[views.Check]:
    try:
        about, scopes = await calls.unpaced(access, "auth.test")
        found = [passed(BOT, f"{about.get('user')} in {about.get('team')}, from {access.source}"), _scopes(scopes)]
        owner = passed("owner", access.owner)
        if about.get("user_id") == access.owner:
            owner = failed("owner", f"{access.owner} is the bot itself", "Copy the member ID from your own profile.")
        found.append(owner)
    except Failure as failure:
        found = [_refused(BOT, failure)]
    try:
        await calls.unpaced(access, OPEN_SOCKET)
        return [*found, passed(APP, "opens Socket Mode")]
    except Failure as failure:
        return [*found, _refused(APP, failure)]


def _scopes(granted: str | None) -> views.Check:
    if granted is None:
        return passed("scopes", "Slack did not list them")
    names = {name.strip() for name in granted.split(",")}
    if missing := [f"{name} (for {purpose})" for name, purpose in SCOPES.items() if name not in names]:
        hint = "Add them under OAuth & Permissions, and install the app again."
        return failed("scopes", f"missing: {', '.join(missing)}", hint)
    return passed("scopes", f"all {len(SCOPES)} are granted")


def _refused(token: str, failure: Failure) -> views.Check:
    if failure.error == BAD_CERTIFICATE:
        return failed(token, failure.message, failure.hint)
    if failure.cause == "outage":
        return failed(token, failure.message, "Check the network, and `slack.api_url` if you have set it.")
    return failed(token, failure.message, failure.hint if failure.cause == "limit" else _WHERE[token])
