"""Holds one provider for each vendor's API. A vendor's types stay inside its own file."""
