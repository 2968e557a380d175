"""Optional help from a language model: its providers, claims from a document, and write-ups."""
