"""The commands that reach across the workbench's panels."""

from functools import partial

from PySide6.QtWidgets import QWidget

from engramscope.analysis.provenance import Follow
from engramscope.analysis.review.findings import still_open
from engramscope.findings.finding import Finding
from engramscope.ui.canvas.colouring import ASPECTS
from engramscope.ui.commands import KEYS_ONLY, Command
from engramscope.ui.correcting.finding_proposals import enforcement, merge_repeats, repairing
from engramscope.ui.disputes.accepting import accept_suggestions
from engramscope.ui.disputes.outcomes import CHANGED, KEYS, NEITHER, SAME, SIDES_WITH_KEYS, STANDS, for_side
from engramscope.ui.exporting.report import hand_over_commands
from engramscope.ui.exporting.snapshots import snapshot_commands
from engramscope.ui.llm.commands import model_commands
from engramscope.ui.provenance.view import CHAIN_TITLES
from engramscope.ui.review.comparison import is_entity_pair
from engramscope.ui.shell.search_index import SearchIndexOffer
from engramscope.ui.shell.workbench import Workbench
from engramscope.ui.table.columns import COLUMNS

_OUTCOME_TITLES = {
    CHANGED: "It changed",
    SAME: "They are the same",
    NEITHER: "Neither is right",
    STANDS: "All stand, or not a problem",
}


def workbench_commands(bench: Workbench) -> list[Command]:
    session, state = bench.session, bench.session.state
    return [
        Command("refresh", "Refresh", "File/use", session.refresh, "F5", icon="refresh"),
        Command("export", "Export to Obsidian…", "File/use", partial(_export, bench), "Ctrl+E"),
        *hand_over_commands(bench),
        Command(
            "publish",
            "Publish to Cognee…",
            "File/use",
            partial(_publish, bench),
            "Ctrl+Shift+P",
        ),
        Command(
            "save_picture", "Save the picture…", "File/use", bench.ask_where_to_save_picture, "Ctrl+Shift+S"
        ),
        Command("search", "Search", "Edit/select", bench.search.take_focus, "/; Ctrl+F"),
        Command(
            "select_all",
            "Select all that is shown",
            "Edit/select",
            lambda: state.select(state.graph.keys(state.shown)),
            "Ctrl+A",
        ),
        Command(
            "select_list",
            "Select the whole review list",
            "Edit/select",
            bench.review.select_all,
            "Ctrl+Shift+A",
        ),
        Command(
            "copy_ids", "Copy the ids", "Edit/select", bench.copy_ids, "Ctrl+Shift+C", lambda: state.selection
        ),
        Command(
            "swap",
            "Swap the two sides",
            "Edit/select",
            lambda: state.select(state.selection[::-1]) if is_entity_pair(state) else bench.disputes.swap(),
            "S",
            lambda: is_entity_pair(state) or bench.disputes.can_swap,
        ),
        Command("escape", "Clear the search or the selection", "Edit/select", bench.escape, "Esc"),
        Command(
            "palette",
            "Commands and shortcuts",
            "Help",
            bench.open_palette,
            "Ctrl+K; ?; F1",
            icon="apple-keyboard-command",
        ),
        *snapshot_commands(session, bench),
        SearchIndexOffer(bench).command,
        *_going(bench),
        *_chains(bench),
        *_sortings(bench),
        *_looks(bench),
        *_verdicts(bench),
        *model_commands(session, bench),
    ]


def _export(bench: Workbench) -> None:
    """This dialog and the next are loaded on first use, because their packages would slow every launch."""
    from engramscope.ui.exporting.dialog import ExportDialog

    ExportDialog(bench.session, bench).open()


def _publish(bench: Workbench) -> None:
    from engramscope.ui.cognee.dialog import PublishDialog

    PublishDialog(bench.session, bench).open()


def _going(bench: Workbench) -> list[Command]:
    review = bench.review

    def page(name: str, title: str, widget: QWidget, shortcut: str, group: str) -> Command:
        return Command(name, title, f"Go/{group}", partial(bench.turn_to, widget), shortcut)

    def ask() -> None:
        bench.turn_to(bench.recall)
        bench.recall.take_question()

    return [
        page("graph", "Graph", bench.canvas, "V", "views"),
        page("table", "Table", bench.table, "T", "views"),
        page("subjects", "Subjects", bench.subjects, "U", "views"),
        page("provenance", "Provenance", bench.provenance, "P", "views"),
        page("weigh", "Side by side", bench.side_by_side, "D", "views"),
        Command("recall", "What will the agent recall?", "Go/views", ask, "A"),
        Command(
            "turn_round",
            "Follow the chain the other way",
            "Go/views",
            bench.provenance.turn_round,
            "O",
            bench.provenance.isVisible,
        ),
        page("review", "Review lists", review, "Ctrl+1", "panels"),
        page("scorecards", "Scorecards", bench.scorecards, "Ctrl+2", "panels"),
        page("history", "History", bench.history, "Ctrl+3", "panels"),
        Command("inspector", "Inspector", "Go/panels", lambda: bench.inspector.setFocus(), "I"),
        Command(
            "grade_origins",
            "Grade the origins",
            "Go/review",
            lambda: bench.inspector.grade_origins(),
            "Shift+G",
        ),
        Command("next_item", "Next item to review", "Go/review", partial(bench.step, review.step, 1), "J"),
        Command(
            "previous_item",
            "Previous item to review",
            "Go/review",
            partial(bench.step, review.step, -1),
            "K",
        ),
        Command(
            "next_list",
            "Next review list",
            "Go/review",
            partial(bench.step, review.titles.step, 1),
            "Shift+J",
        ),
        Command(
            "previous_list",
            "Previous review list",
            "Go/review",
            partial(bench.step, review.titles.step, -1),
            "Shift+K",
        ),
    ]


def _chains(bench: Workbench) -> list[Command]:
    def follow(chain: Follow) -> None:
        bench.turn_to(bench.provenance)
        bench.provenance.set_follow(chain)

    return [
        Command(
            f"follow_{chain.name.lower()}",
            f"Follow: {title.lower()}",
            KEYS_ONLY,
            partial(follow, chain),
            enabled=lambda: bench.session.state.selection,
        )
        for chain, title in CHAIN_TITLES.items()
    ]


def _sortings(bench: Workbench) -> list[Command]:
    def sort(title: str) -> None:
        bench.turn_to(bench.table)
        bench.table.sort_by(title)

    def choose_columns() -> None:
        bench.turn_to(bench.table)
        bench.table.choose_columns()

    sortings = [
        Command(
            f"sort_{title.lower()}", f"Sort the table by {title.lower()}", KEYS_ONLY, partial(sort, title)
        )
        for title in (each.title for each in COLUMNS)
    ]
    return [*sortings, Command("table_columns", "Choose the table's columns", KEYS_ONLY, choose_columns)]


def _looks(bench: Workbench) -> list[Command]:
    state = bench.session.state

    def toggle(name: str, shortcut: str, icon: str) -> Command:
        def is_shown() -> bool:
            return not bench.optional_widgets[name].isHidden()

        return Command(
            name,
            name.title(),
            "View/widgets",
            partial(bench.toggle_widget, name),
            shortcut,
            icon=icon,
            checked=is_shown,
        )

    def colour(aspect: str) -> Command:
        choose = partial(state.set_colour_by, aspect)
        return Command(
            f"colour_{aspect}",
            f"Colour by {aspect}",
            "View/colour",
            choose,
            checked=lambda: state.colour_by == aspect,
        )

    toggles = [
        toggle("filters", "Shift+F", "filter-variant"),
        toggle("timeline", "Shift+T", "chart-bar"),
        toggle("legend", "L", "map-legend"),
    ]
    return [*toggles, *map(colour, ASPECTS)]


def _verdicts(bench: Workbench) -> list[Command]:
    disputes, session = bench.disputes, bench.session

    def outcome(name: str, title: str, key: str, menu: str = "Correct/verdict") -> Command:
        return Command(name, title, menu, partial(disputes.settle, name), key, partial(disputes.allows, name))

    def side(number: int) -> Command:
        # Only the first two are in a menu; the cards name the other keys.
        menu = "Correct/verdict" if number < 3 else KEYS_ONLY
        return outcome(
            for_side(number),
            f"Side {number} is right",
            str(number) if number <= SIDES_WITH_KEYS else "",
            menu,
        )

    def exact_repeats() -> list[Finding]:
        return [finding for finding in session.scan.findings if finding.is_exact]

    return [
        *map(side, range(1, 10)),
        *(outcome(name, title, KEYS[name]) for name, title in _OUTCOME_TITLES.items()),
        Command(
            "verdict_reason",
            "Give a reason for the verdict",
            "Correct/verdict",
            disputes.reason.setFocus,
            "Y",
            lambda: disputes.can_settle,
        ),
        Command(
            "accept_suggestions",
            "Accept the confident suggestions…",
            "Edit/add",
            lambda: bench.corrector.open(accept_suggestions(session.state.rated)),
            "Ctrl+Shift+Y",
            lambda: session.can_write and len(session.state.graph.open_contradictions),
        ),
        Command(
            "merge_repeats",
            "Merge all exact repeats…",
            "Edit/add",
            lambda: bench.corrector.open(merge_repeats(still_open(session.state.graph, exact_repeats()))),
            "Ctrl+Shift+M",
            lambda: session.can_write and any(finding.is_exact for finding in session.scan.findings),
        ),
        Command(
            "enforce",
            "Enforce earlier corrections…",
            "Edit/add",
            lambda: bench.corrector.open(enforcement()),
            "Ctrl+Shift+E",
            lambda: session.can_write,
        ),
        Command(
            "repair",
            "Repair damaged records…",
            "Edit/add",
            lambda: bench.corrector.open(repairing()),
            enabled=lambda: session.can_write and bench.review.can_repair,
        ),
    ]
