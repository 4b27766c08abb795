"""The Slack bridge, which gives a session a channel. `bridge.py` connects its parts.

Outgoing, `mirror` turns what happens in sessions into stored posts, and `sender` delivers them. Incoming, `socket_mode`
receives events, and `inbox` stores them and acts on them. Until Slack is set up, only `lazy_bridge`, `credentials` and
`manifest` are imported.
"""
