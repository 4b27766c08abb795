"""A second scratch machine behind a real sshd, on a line that can be cut."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import threading
from pathlib import Path

from support.world import World, until

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")


def obstacle():
    ids = Path("/proc/self/uid_map")
    if os.geteuid() == 0 and ids.exists() and ids.read_text().split()[2] == "1":
        return "sshd cannot drop its privileges in a user namespace"
    return None if SSHD else "sshd is not installed"


class RemoteMachine(World):
    def __init__(self, programs, warm_start=None):
        super().__init__(programs, warm_start)
        self.give_login_shell()
        keys = self.folder("ssh")
        for name in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name], check=True)
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        settings = [f"HostKey {keys}/host", f"AuthorizedKeysFile {keys}/user.pub", f"SetEnv HOME={self.home}"]
        (keys / "sshd_config").write_text("\n".join([*settings, "StrictModes no", "PermitUserRC no", ""]))
        self._sshd = [SSHD, "-i", "-f", keys / "sshd_config", "-E", keys / "log"]
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sessions, self.is_cut = [], False
        threading.Thread(target=self._accept, daemon=True).start()
        self.ssh_config = keys / "config"
        self.ssh_config.write_text(
            f"Host box\nHostName 127.0.0.1\nPort {self._listener.getsockname()[1]}\nUser {getpass.getuser()}\n"
            f"IdentityFile {keys}/user\nIdentitiesOnly yes\n"
            f"UserKnownHostsFile {keys}/known\nStrictHostKeyChecking accept-new\n"
        )

    def cut(self):
        self.is_cut = True
        for line, _ in self._sessions:
            with contextlib.suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)

    def restore(self):
        self.is_cut = False

    def close(self, *, keep_files=False):
        self.cut()
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for line, sshd in self._sessions:
            until(lambda: sshd.poll() is not None, "sshd ends")  # noqa: B023
            line.close()
        super().close(keep_files=keep_files)

    def _accept(self):
        """As inetd does, which leaves each connection in our hands."""
        with contextlib.suppress(OSError):
            while line := self._listener.accept()[0]:
                self._sessions.append((line, subprocess.Popen(self._sshd, stdin=line, stdout=line, env=self.env)))
                if self.is_cut:
                    line.shutdown(socket.SHUT_RDWR)
