"""Exporting to Obsidian from the window."""

from engramscope.ui.exporting.dialog import ExportDialog

__all__ = ["ExportDialog"]
