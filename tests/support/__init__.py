"""What the black-box tests, the benchmarks and the demo share. See docs/testing.md."""
