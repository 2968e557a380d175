"""Proposes, previews and confirms corrections."""
