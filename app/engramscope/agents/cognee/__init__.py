"""The code is in `engramscope.cognee`."""
