"""A language model drafts a cited write-up of an export."""
