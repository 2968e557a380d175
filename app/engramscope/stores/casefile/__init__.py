"""Keeps a memory in a case file, which is one SQLite database."""
