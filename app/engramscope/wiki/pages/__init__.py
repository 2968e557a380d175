"""Composes the text of each type of page. Nothing here touches the disk."""
