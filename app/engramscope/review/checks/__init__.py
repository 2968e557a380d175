"""Every `Check` that a module here defines is registered. Nothing has to import it."""
