"""Speed measurements. `python -m benchmarks` times the loaders."""
