"""`/roost` reaches the sessions of other hosts, as the command line does."""

from hosts.conftest import box, far  # noqa: F401
from support.slack.channel_view import ChannelView


def test_a_session_on_another_host_is_listed_interrupted_and_stopped(world, slack, box):  # noqa: F811
    world.client.new(box.folder("a"), host="box", trust=True)
    lobby = ChannelView(slack, "C0GENERAL")
    assert "*box/a* · idle" in lobby.reply_to("ls")
    assert "*box/a* · idle" in lobby.reply_to("interrupt box/a")
    assert "*box/a* · exited" in lobby.reply_to("stop box/a")
    assert box.client.show("a")["state"] == "exited"
    assert "box: there is no session called 'b'" in lobby.reply_to("stop box/b")
    assert "there is no host called 'other'" in lobby.reply_to("stop other/a")
