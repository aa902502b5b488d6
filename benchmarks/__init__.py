"""Speed and accuracy benchmarks."""
