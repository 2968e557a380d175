"""Optional help from a language model. A vendor's types stay inside its own file."""
