"""Measures syncd beside its peers. `make bench ARGS=--help` lists the rows."""
