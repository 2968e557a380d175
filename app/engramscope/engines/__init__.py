"""The memory engines: how each stores a memory, and what a correction means in its terms."""
