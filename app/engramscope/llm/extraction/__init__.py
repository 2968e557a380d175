"""Extracts claims from a document. A model proposes, the analyst chooses, and an ordinary step writes."""
