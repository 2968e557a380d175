"""Holds the panels that fit in one module. Larger features have a folder of their own."""
