"""Exports part of a memory as Obsidian pages, without ever losing what the user wrote in them."""

from engramscope.wiki.check import check_vault
from engramscope.wiki.contract import Analysis, PageType, SuggestedPage, WikiFrontmatter, WikiPage
from engramscope.wiki.pages.write_up import CitableClaim, Citation, CitedParagraph, WriteUp
from engramscope.wiki.plan import ExportPlan
from engramscope.wiki.planner import plan_export
from engramscope.wiki.request import ExportOptions, HistoryLine, Successor
from engramscope.wiki.writing import ExportResult, write_export

__all__ = [
    "Analysis",
    "CitableClaim",
    "Citation",
    "CitedParagraph",
    "ExportOptions",
    "ExportPlan",
    "ExportResult",
    "HistoryLine",
    "PageType",
    "Successor",
    "SuggestedPage",
    "WikiFrontmatter",
    "WikiPage",
    "WriteUp",
    "check_vault",
    "plan_export",
    "write_export",
]
