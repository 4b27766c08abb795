"""Write the environment to a file: `python report.py FILE [SHELL=VERSION...]`. It imports nothing of roost's.

Of the shells named, the one that gives a version is the one that ran this.
"""

import json
import os
import sys


def main(path: str, *versions: str) -> None:
    shell = next((name for name, _, version in (word.partition("=") for word in versions) if version), None)
    draft = f"{path}.{os.getpid()}"
    with open(draft, "w", encoding="ascii") as file:
        json.dump({"env": dict(os.environ), "shell": shell}, file)
    os.replace(draft, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
