"""What roost costs and how quickly it knows, measured with the real Claude Code. See docs/benchmarks.md."""
