"""Sets up a language model, and uses it to scan the memory or to add claims from a document."""
