"""`python unprobed.py MARK`: roost's daemon, denied every look at another process. A denial makes the file MARK."""

import runpy
import sys
from pathlib import Path

import psutil


def deny(process, *_, **__):
    Path(sys.argv[1]).touch()
    raise psutil.AccessDenied(process.pid)


if __name__ == "__main__":
    psutil.Process.status = psutil.Process.cmdline = psutil.Process.parents = deny
    runpy.run_module("roost.serve", run_name="__main__")
