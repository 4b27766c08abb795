"""The Slack bridge. Only `switch`, `access` and `manifest` are imported until it is set up."""
