"""Each module here adds rows, with bench.harness.row."""
