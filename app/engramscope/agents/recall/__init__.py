"""get_memory: what an agent recalls from the corrected memory."""
