"""Runs real agents with no account: a scratch machine, a scripted model, and `roost doctor --rehearse`.

The demo, the tests and the benchmarks use the scratch machine and the model too.
"""
