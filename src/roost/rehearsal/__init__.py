"""A scripted model and a stand-in agent, for the demo, the tests and the benchmarks."""
