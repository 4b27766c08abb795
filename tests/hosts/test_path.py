"""Finding roost on another host."""

import shlex


def test_it_is_found_where_a_plain_ssh_command_finds_it_though_the_login_shell_resets_the_path(world, far):
    far.give_login_shell(PATH="/usr/bin:/bin")
    settings = far.root / "ssh" / "sshd_config"
    settings.write_text(settings.read_text().replace("SetEnv ", f"SetEnv PATH={shlex.quote(far.env['PATH'])} "))
    world.roost(*far.joining)
    assert [host["connected"] for host in world.json("host", "ls")] == [True]
