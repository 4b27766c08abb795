"""The daemon: it feeds evidence to the core, commits the results, keeps deadlines and performs the actions."""
