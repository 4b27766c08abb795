"""A Slack to test against."""
