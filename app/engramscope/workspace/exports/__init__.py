"""What leaves a memory for people to read."""
