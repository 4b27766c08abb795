"""Reaching the roost of another machine, through OpenSSH."""
