"""The daemon's end of a hook's FIFO, with a real shell at the other end."""

import asyncio
import os
import signal
import subprocess

import pytest

from roost.system.spool import ReplyChannel

HOOK = 'mkfifo "launch.$$.reply" && exec 3<>"launch.$$.reply" && echo listening && exec head -n 1 <&3 >heard'


@pytest.fixture
def hook(tmp_path):
    with subprocess.Popen(["/bin/sh", "-c", HOOK], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.fifo, process.heard = tmp_path / f"launch.{process.pid}.reply", tmp_path / "heard"
        yield process
        process.kill()


def until_closed(hook, act):
    async def run():
        closed, files = asyncio.Event(), len(os.listdir("/dev/fd"))
        channel = ReplyChannel(str(hook.fifo), closed.set)
        assert channel.is_open()
        act(channel)
        await closed.wait()
        assert not channel.is_open()
        assert len(os.listdir("/dev/fd")) == files

    asyncio.run(run())
    assert not hook.fifo.exists()


def test_a_reply_larger_than_the_fifo_arrives_whole(hook):
    line = b"x" * 300_000 + b"\n"
    until_closed(hook, lambda channel: channel.reply(line))
    hook.wait()
    assert hook.heard.read_bytes() == line


def test_it_closes_when_the_hook_is_killed(hook):
    until_closed(hook, lambda channel: hook.kill())


def test_an_unread_reply_is_not_a_close(hook):
    def reply_to_a_stopped_hook(channel):
        hook.send_signal(signal.SIGSTOP)
        channel.reply(b"{}\n")
        assert channel.is_open()
        hook.send_signal(signal.SIGCONT)

    until_closed(hook, reply_to_a_stopped_hook)


def test_a_deleted_fifo_still_carries_the_reply(hook):
    def delete_and_reply(channel):
        hook.fifo.unlink()
        assert channel.is_open()
        channel.reply(b"{}\n")

    until_closed(hook, delete_and_reply)
    assert hook.heard.read_bytes() == b"{}\n"
