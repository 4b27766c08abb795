"""Starts the daemon as a grandchild of whoever runs this, who then has no child to reap.

It is a new Python and not a fork, because on macOS a forked process can crash in proxy look-ups, DNS and FSEvents. The
first Python imports nothing of the daemon's, so it adds little to the start.
"""

import os
import sys

DETACHED = "roost-detached"

if DETACHED in sys._xoptions:
    from roost.serve.process import main

    main()
else:
    os.posix_spawn(sys.executable, [sys.executable, "-X", DETACHED, *sys.orig_argv[1:]], os.environ)
