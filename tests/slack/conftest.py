from pathlib import Path

import pytest

from roost.slack.manifest import MANIFEST
from support.slack.channel_view import ChannelView
from support.slack.server import Slack
from support.slack.workspace import OWNER


@pytest.fixture
def slack(world):
    """A workspace in which the app was made from roost's manifest, and a machine that is set up for it."""
    server = Slack(MANIFEST["oauth_config"]["scopes"]["bot"])
    table = f'[slack]\nowner = "{OWNER}"\napi_url = "{server.url}/api"\nfolders = ["{world.folder("work")}"]\n'
    world.configure(f"alerts.desktop = false\n{table}")
    server.tokens = Path(world.paths.path, "slack.env")
    server.tokens.touch(mode=0o600)
    server.tokens.write_text(f"SLACK_BOT_TOKEN={server.bot_token}\nSLACK_APP_TOKEN={server.app_token}\n")
    world.give_login_shell()
    yield server
    server.close()
    assert (server.violations, server.mentions) == ([], [])


@pytest.fixture
def link(world, slack):
    return lambda agent: ChannelView(slack, world.client.slack_link(agent.name)["channel"])
