"""The `roost` command, which is a client of the API. `commands.py` lists every command and its module.

Scripts call roost in loops, so these modules import as little as they can. Each sets `TYPE_CHECKING = False` itself to
avoid importing `typing`, and anything slow is imported in the function that needs it.
"""
