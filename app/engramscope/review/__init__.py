"""What needs attention in a memory, and the ways to settle it. Each check is a class in `checks/`."""
