"""Python runs this first. In place of a daemon, it passes on what that would have inherited."""

import os
import sys

if sys.orig_argv[-2:] == ["-m", "roost.serve"]:
    import json
    import resource
    import socket

    open_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(os.environ["WARM_START_SOCKET"])
        socket.send_fds(link, [b"\n"], [0, 1, 2])
        link.sendall(json.dumps({"folder": os.getcwd(), "env": dict(os.environ), "open_files": open_files}).encode())
    os._exit(0)
