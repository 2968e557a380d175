"""Repeats, conflicts, changes and dated claims: texts in, ranked findings out. No I/O."""
