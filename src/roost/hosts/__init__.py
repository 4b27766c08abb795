"""Connecting to the roost daemon of another machine, through OpenSSH."""
