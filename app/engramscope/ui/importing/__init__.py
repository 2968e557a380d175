"""Bringing files into the window: opening, importing and dropping them."""
