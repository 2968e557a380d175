"""Works out what get_memory answers from the corrected memory."""
