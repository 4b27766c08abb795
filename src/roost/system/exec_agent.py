"""Become the agent: `python exec_agent.py PLAN`. It runs in the pane, and imports nothing of roost's.

The environment comes in a file that is deleted at once, since a command line is visible to every user.
"""

import json
import os
import signal
import sys

FROM_THE_PANE = ("TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE")


def main(path: str) -> None:
    with open(path, encoding="ascii") as file:
        plan = json.load(file)
    os.unlink(path)
    env = plan["env"] | {name: os.environ[name] for name in FROM_THE_PANE if name in os.environ}
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and that would be inherited
        signal.signal(number, signal.SIG_DFL)
    try:
        os.chdir(plan["folder"])
        os.execve(plan["argv"][0], plan["argv"], env)
    except OSError as error:
        print(f"cannot run {plan['argv'][0]} in {plan['folder']}: {error.strerror}")
        sys.exit(126)


if __name__ == "__main__":
    main(sys.argv[1])
