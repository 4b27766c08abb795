"""The manifest from which the user creates roost's Slack app."""

# Each scope with its purpose, which `roost slack check` shows when the scope is missing.
SCOPES = {
    "chat:write": "posting and editing",
    "commands": "/roost",
    "files:read": "giving an agent the files that you attach",
    "files:write": "attaching long answers",
    "groups:history": "reading roost's private channels",
    "groups:write": "making and archiving them, and inviting and removing people",
    "reactions:write": "showing how far a message has got",
}

MANIFEST = {
    "display_information": {"name": "roost", "description": "Run your coding agents from a channel"},
    "features": {
        "bot_user": {"display_name": "roost", "always_online": False},
        "slash_commands": [
            {
                "command": "/roost",
                "description": "List, start and steer agents",
                "usage_hint": "ls | new | interrupt | stop | goal | team | share | help",
                "should_escape": True,  # makes Slack send a mentioned person's member ID
            }
        ],
    },
    "oauth_config": {"scopes": {"bot": list(SCOPES)}},
    "settings": {
        "event_subscriptions": {"bot_events": ["message.groups"]},
        "interactivity": {"is_enabled": True},
        "socket_mode_enabled": True,
        "org_deploy_enabled": False,
        "token_rotation_enabled": False,
    },
}
