"""`python unprobed.py MARK`: roost's daemon, as under a /proc mounted with hidepid. A denial makes the file MARK."""

import errno
import os
import re
import runpy
import sys
from pathlib import Path


def deny_other_processes(event, args):
    if event == "open" and (found := re.match(r"/proc/(\d+)/", str(args[0]))) and int(found[1]) != os.getpid():
        Path(sys.argv[1]).touch()
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), args[0])


if __name__ == "__main__":
    sys.addaudithook(deny_other_processes)
    runpy.run_module("roost.serve", run_name="__main__")
