"""`roost daemon install`. No service manager runs here: the test plays its part."""

import plistlib
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

from roost import RoostError
from roost.client import service
from support.world import throughout, until

pytestmark = pytest.mark.cold_start


def test_the_unit_spares_the_agents_holds_no_secret_and_is_removed_with_its_link(world):
    env = world.env | {"ROOST_HOME": str(world.root / 'a "b" 5% $c\\'), "TOKEN": "hush"}
    path = Path(service.install(env, "linux")["path"])
    lines = path.read_text().splitlines()
    assert path.parent == world.home / ".config/systemd/user"
    assert {"KillMode=process", "OOMPolicy=continue", "Restart=on-failure"} <= set(lines)
    assert rf'ExecStart=/bin/sh "{world.root}/a \"b\" 5%% $$c\\/bin/roost" daemon run' in lines
    assert "hush" not in path.read_text()
    if analyze := shutil.which("systemd-analyze"):
        runtime = {"XDG_RUNTIME_DIR": str(world.folder("run"))}
        done = subprocess.run([analyze, "--user", "verify", path], env=env | runtime, capture_output=True, text=True)
        assert (done.returncode, path.name in done.stderr) == (0, False), done.stderr
    (link := world.folder("home/.config/systemd/user/default.target.wants") / path.name).symlink_to(path)
    assert "stop" in service.uninstall(env, "linux")["next"]
    assert (path.exists(), link.is_symlink(), service.uninstall(env, "linux")["next"]) == (False, False, None)


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_the_file_keeps_proxies_and_certificates_and_is_private(tmp_path, platform):
    network = {"HTTPS_PROXY": "http://me:hush@proxy:3128", "no_proxy": ".corp", "SSL_CERT_FILE": "/etc/corp.pem"}
    path = Path(service.install({"HOME": str(tmp_path)}, platform)["path"])
    path.chmod(0o644)
    service.install({"HOME": str(tmp_path)} | network, platform)
    assert all(name in path.read_text() and value in path.read_text() for name, value in network.items())
    assert path.stat().st_mode & 0o077 == 0


def test_what_cannot_be_installed_is_refused(world):
    path = Path(world.json("daemon", "install")["path"])
    assert str(path) in world.roost("daemon", "install").stderr
    path.write_text("mine")
    assert {world.refusal("daemon", action)["code"] for action in ("install", "uninstall")} == {"service_failed"}
    assert path.read_text() == "mine"
    path.unlink()
    for env, platform in ((world.env | {"LANG": "C\nKillMode=mixed"}, "linux"), (world.env, "freebsd14")):
        with pytest.raises(RoostError):
            service.install(env, platform)


def test_the_service_stops_only_the_daemon_and_fails_when_that_crashes(world):
    world.roost("daemon", "start")
    job = plistlib.loads(Path(service.install(world.env, "darwin")["path"]).read_bytes())
    assert (job["AbandonProcessGroup"], job["KeepAlive"]) == (True, {"SuccessfulExit": False})
    world.roost("daemon", "stop")

    def running():
        process = subprocess.Popen(job["ProgramArguments"], env=job["EnvironmentVariables"] | {"HOME": str(world.home)})
        until(lambda: world.client.daemon_status()["running"])
        until(lambda: world.paths.daemon_lock in [file.path for file in psutil.Process(process.pid).open_files()])
        return process

    process, a = running(), world.claude()
    pid = a["pid"]
    throughout(lambda: process.poll() is None, "it stays", 0.2)
    process.terminate()
    assert (process.wait(), world.client.daemon_status()["running"]) == (0, False)
    process = running()
    world.kill_daemon()
    assert process.wait() == 1
    process = running()
    assert (a["pid"], a["state"]) == (pid, "idle")
    world.roost("daemon", "stop")
    assert process.wait() == 0
