"""Lists the features of the workbench. A new panel or feature is one more entry in `FEATURES`."""

from engramscope.ui.canvas.commands import install_canvas
from engramscope.ui.correcting.corrector import install_corrections
from engramscope.ui.correcting.erasing import install_erasing
from engramscope.ui.disputes.commands import install_side_by_side
from engramscope.ui.exporting.commands import install_exports
from engramscope.ui.inspector.panel import install_inspector
from engramscope.ui.llm.commands import install_models
from engramscope.ui.panels.history import install_history
from engramscope.ui.panels.provenance import install_provenance
from engramscope.ui.panels.recall import install_recall
from engramscope.ui.panels.timeline import install_timeline
from engramscope.ui.review.commands import install_review
from engramscope.ui.saving.commands import install_saving
from engramscope.ui.shell.filter_bar import install_filter_bar
from engramscope.ui.shell.navigator import install_navigator
from engramscope.ui.shell.search_index import install_search_index
from engramscope.ui.shell.status_line import install_status_line
from engramscope.ui.shell.top_bar import install_top_bar
from engramscope.ui.shell.workbench import Feature
from engramscope.ui.subjects.view import install_subjects
from engramscope.ui.table.view import install_table

FEATURES: tuple[Feature, ...] = (
    install_corrections,
    install_erasing,
    install_exports,
    install_search_index,
    install_models,
    install_canvas,
    install_table,
    install_subjects,
    install_recall,
    install_provenance,
    install_side_by_side,
    install_review,
    install_history,
    install_navigator,
    install_inspector,
    install_timeline,
    install_status_line,
    install_saving,
    install_filter_bar,
    install_top_bar,
)
"""Tabs appear in this order. A feature must come after those whose commands it shows as buttons."""

COMMAND_ORDER = """
    contest back lay_out save_view zoom_in
    save refresh export export_table publish save_picture
    search select_list copy_ids swap escape palette snapshot
    graph table subjects provenance weigh recall turn_round review history inspector next_item
    follow_origins sort_rating filters timeline side_1 accept_suggestions add_from_document
""".split()  # noqa: SIM905
"""The menus and the palette use this order. A command that is not named follows the one added before it."""
