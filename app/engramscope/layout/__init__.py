"""Graph layout: arrays in, positions out."""

from engramscope.layout.arrangement import arrange
from engramscope.layout.progress import Report

__all__ = ["Report", "arrange"]
