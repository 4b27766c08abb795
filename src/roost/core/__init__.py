"""roost's decision logic, as pure functions. It does no I/O and reads no clock: the time is always an argument."""
