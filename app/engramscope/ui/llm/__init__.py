"""Setting up a language model, and adding claims from a document with it."""
