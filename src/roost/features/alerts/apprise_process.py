"""Send one alert with Apprise. As a process of its own, it keeps 40 MiB of plugins out of the daemon."""

import json
import sys

if __name__ == "__main__":
    import apprise

    request = json.load(sys.stdin)
    targets = apprise.Apprise()
    if not targets.add(request["url"]):
        sys.exit("Apprise does not understand this URL")
    if not targets.notify(title=request["title"], body=request["body"], body_format=apprise.NotifyFormat.TEXT):
        sys.exit("the service refused the alert, or could not be reached")
