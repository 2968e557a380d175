"""Imports files, takes snapshots and makes case files."""
