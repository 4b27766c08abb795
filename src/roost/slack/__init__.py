"""The Slack bridge. Only `switch`, `credentials` and `manifest` are imported until it is set up."""
