"""Measures engramscope against its peers. Run it with `make bench`."""
