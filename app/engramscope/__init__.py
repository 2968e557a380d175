"""See, trace and correct what an AI agent believes."""

__version__ = "0.3.0"
