"""Search: finding turns by the words in their prompts, answers and steps.

The index is a file of its own, which holds nothing that the database lacks and is rebuilt if it is lost. It is filled
in a thread, so neither a prompt nor an observation ever waits for it.
"""
