"""Uses a language model, if one is set up, to scan a memory, extract claims and draft write-ups."""
