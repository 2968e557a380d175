"""The Obsidian export: pages from a subgraph, and a writer that never loses the user's text."""

from engramscope.wiki.check import VaultProblem, check_vault
from engramscope.wiki.contract import Analysis, PageType, SuggestedPage, WikiFrontmatter, WikiPage
from engramscope.wiki.plan import ExportPlan, PlannedFile, PlannedPage
from engramscope.wiki.planner import plan_export
from engramscope.wiki.request import Archive, ExportOptions, HistoryLine, Successor
from engramscope.wiki.write_up import CitableClaim, Citation, CitedParagraph, WriteUp, WriteUpMaterial
from engramscope.wiki.writer import ExportResult, KeptFile, write_export

__all__ = [
    "Analysis",
    "Archive",
    "CitableClaim",
    "Citation",
    "CitedParagraph",
    "ExportOptions",
    "ExportPlan",
    "ExportResult",
    "HistoryLine",
    "KeptFile",
    "PageType",
    "PlannedFile",
    "PlannedPage",
    "Successor",
    "SuggestedPage",
    "VaultProblem",
    "WikiFrontmatter",
    "WikiPage",
    "WriteUp",
    "WriteUpMaterial",
    "check_vault",
    "plan_export",
    "write_export",
]
