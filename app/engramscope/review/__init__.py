"""Finds what needs attention in a memory, and offers ways to settle it. The checks are in `checks/`."""
