"""The Table view's place in the workbench, and its commands."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from engramscope.atomic_files import write_whole
from engramscope.memory.columns import Rows
from engramscope.memory.progress import Progress
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import counted
from engramscope.ui.commands import INTERNAL, KEYS_ONLY, Command
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Pane, Workbench
from engramscope.ui.table.columns import COLUMNS
from engramscope.ui.table.view import NodeTable
from engramscope.ui.widgets.dialogs import choose_file_to_save


def install_table(bench: Workbench) -> None:
    state, table = bench.session.state, NodeTable(bench.session)

    def in_table(name: str, title: str, menu: str, act: Callable[[], None]) -> Command:
        def run() -> None:
            bench.turn_to(table)
            act()

        return Command(name, title, menu, run)

    def sorting(title: str) -> Command:
        name = title.lower()
        return in_table(f"sort_{name}", f"Sort the table by {name}", KEYS_ONLY, partial(table.sort_by, title))

    def ask_where() -> None:
        save = partial(_save, bench.session, table)
        choose_file_to_save(bench, "Export the table", "claims.csv", ["CSV (*.csv)"], save)

    def open_row() -> None:
        if state.current is not None and state.graph.family(state.current) is Family.ENTITY:
            bench.commands.run("open_dossier")
        else:
            bench.commands.run("graph")
            state.select(state.selection, reveal=True)

    bench.add_view(Pane("table", "Table", table, "T"))
    bench.commands.add(
        *(sorting(each.title) for each in COLUMNS),
        in_table("table_columns", "Choose the table's columns", KEYS_ONLY, table.choose_columns),
        in_table("show_results", "Go to the first result", INTERNAL, table.start_at_the_top),
        Command("export_table", "Export the table…", "File/use", ask_where),
    )
    table.menu_wanted.connect(bench.show_context_menu)
    table.node_opened.connect(open_row)


def _save(session: Session, table: NodeTable, path: Path) -> None:
    rated = session.state.rated
    rows: Rows = np.flatnonzero(session.state.shown)
    if table.isVisible():  # Out of sight, it does not keep up with the filters.
        rated, rows = table.listing.rated, table.listing.nodes

    def work(progress: Progress) -> str:
        from engramscope.workspace.exports.claims_table import claims_table  # Loads all of `wiki`.

        claims = claims_table(session.workspace, rated, rows, progress=progress)
        write_whole(path, claims.text.encode())
        return f"Saved {counted(claims.claims, 'claim')} to {path}. {claims.left_out}".strip()

    session.tasks.read("table export", work, session.told.emit, stage="Saving the table")
