"""Runs the core: takes inputs, commits them, keeps deadlines and does what was decided."""
