"""Writes its environment to a file as JSON: `python report.py FILE`. It imports nothing from roost."""

import json
import os
import sys


def main(path: str) -> None:
    temporary = f"{path}.{os.getpid()}"
    with open(temporary, "w", encoding="ascii") as file:
        json.dump(dict(os.environ), file)
    os.replace(temporary, path)


if __name__ == "__main__":
    main(sys.argv[1])
