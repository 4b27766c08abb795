"""Real git repositories for tests. An address on GitHub is rewritten to a folder, so git never leaves the machine."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from support.github.server import TOKEN
from support.world import Agent, until

GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ALLOW_PROTOCOL": "file",
    **{f"GIT_{who}_{what}": "t@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
}
POLL = 0.2


class Checkout:
    def __init__(self, path):
        self.path = Path(path)

    def git(self, *args, check=True):
        env = {"PATH": os.environ["PATH"]} | GIT_ENV
        done = subprocess.run(["git", "-C", self.path, *args], env=env, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.strip()

    def write(self, name, text="text\n"):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def commit(self, name, text="text\n", message=None):
        self.write(name, text)
        self.git("add", "--", name)
        self.git("commit", "-m", message or f"Write {name}")
        return self.git("rev-parse", "HEAD")

    def push(self, name="more.txt", text="text\n"):
        """Commit, and push with no upstream."""
        commit = self.commit(name, text)
        self.git("push", "origin", "HEAD")
        return commit

    def remote(self, name, url):
        """Add a remote, and return the bare repository that stands in for it."""
        bare = self.path.with_name(f"{self.path.name}-{name}.git")
        self.git("init", "--bare", "--initial-branch=main", bare)
        self.git("config", f"url.{bare}.insteadOf", url)
        self.git("remote", "add", name, url)
        return bare

    def branches(self):
        return self.git("branch", "--format=%(refname:short)").split()


def new_checkout(path):
    Path(path).mkdir(parents=True, exist_ok=True)
    checkout = Checkout(path)
    checkout.git("init", "--initial-branch=main")
    checkout.commit(".gitignore", ".env*\nbuild/\n")
    return checkout


def published_checkout(world):
    """Make a repository with a remote, in a folder of its own that the world trusts. Its `name` suits a session."""
    world.configure(f'trusted_folders = ["{world.root}/work"]\n[alerts]\ndesktop = false\n')
    folder = Path(tempfile.mkdtemp(dir=world.folder("work")))
    checkout = new_checkout(folder / "widgets é")
    checkout.commit("app.py", "".join(f"line {number}\n" for number in range(20)))
    checkout.remote("origin", "elsewhere:")
    checkout.git("push", "--set-upstream", "origin", "main")
    checkout.world, checkout.name = world, folder.name.replace("_", "x")
    return checkout


class Project(Checkout):
    """A repository on the test GitHub, with a trusted clone of it on a scratch machine that has the token."""

    def __init__(self, world, github, name="acme/widgets"):
        super().__init__(new_checkout(world.root / "work" / name.partition("/")[2]).path)
        self.world, self.github = world, github
        self.repository = github.repository(name, git=self.remote("origin", f"https://github.com/{name}.git"))
        self.git("push", "origin", "main")
        world.env |= GIT_ENV | {"GH_TOKEN": TOKEN}
        self.configure()

    def configure(self, github="", alerts="", poll=POLL):
        lines = [f'trusted_folders = ["{self.path.parent}"]', "[alerts]", "desktop = false", alerts, "[github]"]
        self.world.configure("\n".join([*lines, f'api_url = "{self.github.url}"', f"poll_seconds = {poll}", github]))

    def agent(self, name="a", branch=None, **options):
        """Claude Code in a worktree, on a branch of its name."""
        agent = self.world.claude(name, folder=self.path, options=["--worktree", branch or name], **options)
        return Worker(self.world, agent.name)


class Worker(Agent):
    @property
    def checkout(self):
        return Checkout(self.folder)

    def shows(self, status, move=..., state="idle"):
        self.becomes(state, status=status, **({} if move is ... else {"move": move}))
        self.client.show(self.name)  # as a person would, which lets them merge this head

    def statuses(self):
        """Every status that it has had."""
        every = [event["status"] for event in self.client.events(since=0) if event["session"] == self.name]
        return [status for status, before in zip(every, [None, *every], strict=False) if status != before]

    def pulls(self):
        return self.client.pr_show(self.name, refresh=False)["pull_requests"]

    def is_read_again(self):
        """Wait until its pull request has been read twice more, so that whatever the first brought has happened."""
        for _ in range(2):
            now = time.time()
            until(lambda: self.client.pr_show(self.name)["pull_requests"][0]["observed_at"] > now)  # noqa: B023
