"""What fills the demo's boards: a pull request that is ready, a goal that waits for CI, and a team that has asks."""

import subprocess
from pathlib import Path

from roost import RoostError
from roost.demo import fake_github
from roost.demo.agent_choice import Part
from roost.demo.driver import Director, together
from roost.home import Home

_BRANCHES = {
    "login": "fix/login-loop",
    "search": "feat/search",
    "lead": "feat/coupons",
    "cart": "feat/cart-code",
    "prices": "feat/totals",
}
_PULLS = {
    "login": (128, "Stop the redirect loop after login", {"lint": True, "types": True, "tests": True}),
    "search": (131, "Index products for search", {"lint": True, "types": True, "tests": False}),
}
_AN_HOUR = 3600
# Who has the ask that a person is left with.
ASKER = "cart"


def tell(director: Director, part: Part) -> None:
    _set_up(director, part)
    _start_work(director, part)
    _point_out(director, "login", "ready", "Its pull request is green, so the move is yours.")
    _point_out(director, "search", "ci_pending", "Its goal is a ready pull request. Nothing is spent while CI runs.")
    _point_out(director, "prices", "needs_input", "A worker in a team of three has a question.")
    _point_out(director, ASKER, "needs_input", "The other worker wants to run a command.")


def _point_out(director: Director, name: str, status: str, narration: str) -> None:
    def is_there() -> bool:
        session = director.client.show(name)
        return session["status"] == status and bool(session["asks"] or session["last_answer"])

    director.until(is_there, f"{name} to be {status}")
    director.narrate(name, narration)


def _set_up(director: Director, part: Part) -> None:
    stage = director.stage
    heads = {name: _checkout(director, name) for name in _BRANCHES}
    pulls = [
        fake_github.Pull(n, title, _BRANCHES[name], heads[name], checks) for name, (n, title, checks) in _PULLS.items()
    ]
    stage.env["GH_TOKEN"] = "scripted"
    with open(Home(stage.env).config, "a") as config:
        config.write(f'[github]\napi_url = "{fake_github.serve(pulls)}"\n')
        config.write("[web]\nport = 0\n")  # the usual one belongs to the person's own board

    def launch(name: str) -> None:
        director.client.new(_folder(director, name), name=name, args=part.ASKING, trust=True)

    director.show.awaits("five agents to start")
    together(launch, _BRANCHES, lambda: director.narrate("lead", "Five agents start on an ordinary day's work."))


def _start_work(director: Director, part: Part) -> None:
    client, words = director.client, director.scripted
    fixed = "The session cookie was set after the redirect. I moved it, added a test and opened pull request 128."
    client.send("login", words("Fix the redirect loop after login", {"say": fixed}))
    indexed = {"say": "Products are indexed on save. Pull request 131 is open, and its tests are running."}
    client.goal_start("search", words("Make search use an index", indexed), until_ready=True)

    client.team_create("coupons", coordinator="lead", workers=["cart", "prices"], auto=False)
    client.send("lead", words("Add coupons to the checkout", {"wait": _AN_HOUR, "say": "Both parts are done."}))
    migrate = {"say": "The migration adds one nullable column. I will apply it."} | part.shell("sh migrate.sh --apply")
    client.team_send("cart", words("Store a coupon code with each cart", migrate, {"say": "That is all for the cart."}))
    ways = {"Before tax": "The discount lowers the taxed amount", "After tax": "Tax is due on the full price"}
    asking = part.question("When does a coupon apply?", ways)
    client.team_send("prices", words("Apply coupons to the total", asking, {"say": "Totals follow your answer."}))


def _folder(director: Director, name: str) -> Path:
    return director.stage.folder(f"home/code/shop-{name}")


def _checkout(director: Director, name: str) -> str:
    """Make a repository that is on the session's branch, and return its head."""
    folder = _folder(director, name)
    (folder / "migrate.sh").write_text("echo 'carts: added the column coupon_code'\n")

    def git(*words: str) -> str:
        command = ["git", "-C", str(folder), "-c", "user.name=demo", "-c", "user.email=demo@example.com", *words]
        try:
            return subprocess.run(command, env=director.stage.env, capture_output=True, text=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError) as error:
            raise RoostError("git_failed", f"git failed: {error}", "The demo needs git 2.28 or later.") from None

    git("init", "--initial-branch=main")
    git("remote", "add", "origin", fake_github.URL)
    git("add", ".")
    git("commit", "--message=Begin")
    git("switch", "--create", _BRANCHES[name])
    return git("rev-parse", "HEAD").strip()
