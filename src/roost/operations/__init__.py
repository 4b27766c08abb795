"""What can be asked of roost: plain functions, grouped by noun, that every way in shares."""
