"""Has a language model, or the user's own agent, read a memory for what the rules cannot find."""
