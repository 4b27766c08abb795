"""Measures roost's accuracy, lag and cost with real agent CLIs. See docs/benchmarks.md."""
