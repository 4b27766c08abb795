"""Alerts: telling the person that a session needs them, on the desktop or elsewhere."""
