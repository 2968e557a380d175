"""Keeps the released name `engramscope.agents.cognee.wire` importable."""
