"""Runs roost's daemon as if /proc were mounted with hidepid. The first denial creates the file named in argv[1]."""

import builtins
import errno
import functools
import os
import re
import sys
from pathlib import Path


@functools.cache
def mark():
    Path(sys.argv[1]).touch()


def denying(opener):
    def guarded(path, *args, **options):
        if (found := re.match(r"/proc/(\d+)/", str(path))) and int(found[1]) != os.getpid():
            mark()
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
        return opener(path, *args, **options)

    return guarded


if __name__ == "__main__":
    builtins.open, os.open = denying(builtins.open), denying(os.open)
    from roost.serve import process

    if not os.fork():  # the caller waits for the parent to exit
        process.main()
