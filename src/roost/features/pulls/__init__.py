"""Pull requests: which are a session's, whose move they make it, when to look again, and what to tell the agent."""
