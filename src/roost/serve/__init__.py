"""The daemon as a program: `python -m roost.serve` starts it in the background."""
