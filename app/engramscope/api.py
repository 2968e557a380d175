"""The public names, which docs/python.md lists. They keep working in later releases."""

from engramscope.agents.cognee.client import CogneeClient
from engramscope.agents.mcp.tools import MemoryTools
from engramscope.analysis.filters import Filters
from engramscope.analysis.rated import NodeSummary, RatedGraph
from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest, CorrectionResult
from engramscope.importers.reading import ReadOptions
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.rating import Rating
from engramscope.stores.connection import Connection
from engramscope.wiki import ExportOptions, WikiFrontmatter, WikiPage, check_vault, write_export
from engramscope.workspace.exports.vault import chosen_rows, plan_vault
from engramscope.workspace.files.imports import demo_case_file, import_files
from engramscope.workspace.files.snapshots import snapshot
from engramscope.workspace.receipts import Receipt
from engramscope.workspace.workspace import Workspace

__all__ = [
    "Cancelled",
    "CogneeClient",
    "Connection",
    "CorrectionRequest",
    "CorrectionResult",
    "ExportOptions",
    "Filters",
    "MemoryTools",
    "NodeSummary",
    "Preview",
    "RatedGraph",
    "Rating",
    "ReadOptions",
    "Receipt",
    "UserError",
    "WikiFrontmatter",
    "WikiPage",
    "Workspace",
    "check_vault",
    "chosen_rows",
    "demo_case_file",
    "import_files",
    "plan_vault",
    "snapshot",
    "write_export",
]
