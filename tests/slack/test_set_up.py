"""From nothing to a connection."""

import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from support.slack import rules
from support.world import until


def failures(world, **options):
    return {check["name"]: check for check in world.json("slack", "check", status=None, **options) if not check["ok"]}


def test_the_manifest_asks_for_what_is_used_and_no_more(world):
    manifest = json.loads(world.roost("slack", "manifest").stdout)
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == {*rules.SCOPES.values(), "commands", "files:read"}
    assert manifest["settings"]["socket_mode_enabled"]
    assert not world.client.daemon_status()["running"]


def test_nothing_of_slack_is_loaded_or_launched_until_it_is_set_up(world):
    assert "Set `owner` under [slack]" in failures(world)["slack"]["hint"]
    assert world.refusal("new", "--slack")["code"] == "slack_not_set_up"
    assert (world.client.ls(), [check for check in world.client.doctor() if check["name"] == "slack"]) == ([], [])
    loaded = "import sys, roost.serve.process; print({'slack_sdk', 'aiohttp', 'markdown_it'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", loaded], text=True) == "set()\n"


@pytest.mark.cold_start
def test_without_the_extra_it_says_how_to_install_it(world, slack):
    (world.folder("lacking") / "slack_sdk.py").write_text("raise ModuleNotFoundError(name='slack_sdk')")
    assert "[slack]" in failures(world, env={"PYTHONPATH": str(world.root / "lacking")})["slack"]["hint"]


def test_check_names_what_is_missing(world, slack):
    assert "all 7 are granted" in world.roost("slack", "check").stdout
    slack.scopes -= {"commands", "files:write"}
    assert "commands (for /roost), files:write" in failures(world)["scopes"]["detail"]
    slack.tokens.write_text("SLACK_BOT_TOKEN=xapp-test\nSLACK_APP_TOKEN=xoxb-test\n")
    assert [("xoxb-" in check["hint"], name) for name, check in failures(world).items()] == [
        (True, "SLACK_BOT_TOKEN"),
        (False, "SLACK_APP_TOKEN"),
    ]
    slack.tokens.write_text("SLACK_BOT_TOKEN=xoxb-test\n")
    assert failures(world)["slack"]["detail"] == "there is no SLACK_APP_TOKEN"
    slack.tokens.write_text("# mine\nxoxb-secret\n")
    assert failures(world)["slack"]["detail"] == f"{slack.tokens}, line 2: this is not NAME=VALUE"
    slack.tokens.chmod(0o640)
    assert "chmod 600" in failures(world)["slack"]["hint"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_token_file_is_read_as_people_save_it(world, slack, encoding):
    text = 'export slack_bot_token = "xoxb-test"  # the bot\r\n\r\n SLACK_APP_TOKEN=“xapp-test” \r\n'
    slack.tokens.write_bytes(text.encode(encoding))
    assert failures(world, env={"SLACK_BOT_TOKEN": "xoxb-of-another-app"}) == {}


def test_tokens_in_a_later_shell_reach_the_daemon_and_nothing_listens(world, slack):
    slack.tokens.unlink()
    daemon = psutil.Process(world.daemon_pid())
    assert "SLACK_BOT_TOKEN" in failures(world)["slack"]["detail"]
    assert failures(world, env={"SLACK_BOT_TOKEN": slack.bot_token, "SLACK_APP_TOKEN": slack.app_token}) == {}
    until(lambda: slack.sockets)
    listening = [link.laddr.port for link in daemon.net_connections("tcp") if link.status == psutil.CONN_LISTEN]
    assert listening == [int(Path(world.paths.tools_port).read_text())]


def test_tokens_given_as_variables_reach_no_agent_or_alert_command(world, slack):
    slack.tokens.unlink()
    world.roost("daemon", "stop")
    world.env |= {"SLACK_BOT_TOKEN": slack.bot_token, "SLACK_APP_TOKEN": slack.app_token}
    config, of_alert = Path(world.paths.config), world.root / "of-an-alert"
    world.script("alert", f"env >{of_alert}")
    config.write_text(f'alerts.command = "alert"\n{config.read_text()}')
    a = world.claude()
    until(lambda: slack.sockets)
    world.roost("alerts", "test", status=None)
    of_agent = str(psutil.Process(a["pid"]).environ())
    for variables in (of_agent, a.tmux("show-environment", "-t", a.pane), of_alert.read_text()):
        assert ("PATH" in variables, slack.bot_token in variables, slack.app_token in variables) == (True, False, False)


def test_a_bad_app_token_and_a_wrong_owner_show_in_doctor(world, slack):
    config = Path(world.paths.config)
    config.write_text(config.read_text().replace("U0OWNER", "u0nobody"))
    slack.app_token = "xapp-other"
    world.roost("new", "--name", "a", "--trust")
    assert "Slack refuses SLACK_APP_TOKEN" in world.roost("doctor", status=1).stdout
    assert world.roost("slack", "link", "a").stdout == "#roost-a\n"
    until(lambda: "will not invite U0NOBODY" in world.roost("doctor", status=1).stdout)
    config.write_text(config.read_text().replace("u0nobody", "william"))
    assert "write a member ID" in failures(world)["slack"]["detail"]
