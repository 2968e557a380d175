"""Writes the audit report: one HTML page that loads nothing, for a colleague who does not have the app.

Every text that reaches the template has already lost what is withheld.
"""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np

from engramscope import __version__
from engramscope.analysis.dossiers import moments
from engramscope.analysis.origins import origins
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.redaction import Redaction
from engramscope.atomic_files import write_whole
from engramscope.bundled import resource
from engramscope.corrections.changes import Changes, NodeChange
from engramscope.importers.files import name_of, read_graph_file
from engramscope.importers.reading import Reading
from engramscope.memory import rating
from engramscope.memory.columns import Mask
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.graph import Graph
from engramscope.memory.journal import REDO, UNDO, Entry, Journal
from engramscope.memory.own_records import DISMISSAL
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.memory.records import AGENT_ONLY, FALLEN_SUCCESSOR, WITHHELD_FROM, Node
from engramscope.memory.times import epoch, show_day, show_time
from engramscope.memory.values import Value, as_list, as_text
from engramscope.memory.vocabulary import Family, Kind, Status
from engramscope.memory.wording import counted
from engramscope.operations.departures import departures_step_by_step
from engramscope.review.check import ReviewList
from engramscope.review.checks.disputes import SettledDisputes
from engramscope.workspace.contents import file_sources, kind_of_memory
from engramscope.workspace.files.working_copies import options_for, original_of
from engramscope.workspace.meaning import Meaning
from engramscope.workspace.opening import memory_title
from engramscope.workspace.reviewing import checks_outside_the_window, run_checks
from engramscope.workspace.scanning import Scanner
from engramscope.workspace.workspace import Workspace

MOST_ITEMS = 20
_MOST_SIDES, _MOST_EFFECTS, _MOST_ORIGINS, _MOST_RECALLED = 4, 20, 10, 200
STANDINGS = ("active", "contested", "superseded", "retracted")
# Controls and halves of surrogate pairs cannot be shown, and an override would reverse the words around it.
_UNFIT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Shown(NamedTuple):
    text: str
    rating: str = ""
    standing: str = ""


def check_report_path(path: Path) -> None:
    """Checks the path before any work is done. Requiring .html keeps a slip from replacing a case file."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"A report's name ends in .html; choose one such as {path.stem or 'audit'}.html.")
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent}; create it, or choose another place.")


def write_report(
    workspace: Workspace,
    rated: RatedGraph,
    scanner: Scanner,
    path: Path,
    *,
    since: float | None = None,
    include_withheld: bool = False,
    meaning: Meaning | None = None,
    progress: Progress = silent,
) -> tuple[int, int]:
    """Writes the report, and returns how many corrections it lists and how many findings are still open.

    `rated` must be the whole memory. `since` narrows only the corrections.
    """
    checks = checks_outside_the_window(rated)
    lists = run_checks(
        workspace, rated, checks, lambda: scanner.scan(rated, progress, meaning=meaning), progress
    )
    redaction = Redaction(rated, workspace.former_texts(), include_withheld=include_withheld)
    journal = workspace.journal()
    entries = [entry for entry in journal.entries if since is None or epoch(entry.at) >= since]
    corrections = [
        _correction(redaction, journal, entry, workspace.changes(entry))
        for batch in in_batches(entries, "Reading the history", progress, 10)
        for entry in batch
    ]
    open_lists = [each for each in lists if each.check.importance]
    audit = {
        "memory": memory_title(workspace),
        "author": workspace.author,
        "at": time.time(),
        "since": since,
        "includes_withheld": include_withheld,
        "is_case_file": not workspace.store.location.is_server,
        **_holdings(redaction, since),
        "checks": [_open_list(redaction, each) for each in open_lists],
        "dealt_with": _dealt_with(workspace, rated.graph, lists),
        "corrections": corrections,
        "earlier_corrections": len(journal.entries) - len(entries),
        "recall": _recall(workspace, redaction, progress),
    }
    progress("Writing the report", None)
    write_whole(path, _page(audit, by_meaning=meaning is not None).encode())
    return len(corrections), sum(each.count for each in open_lists)


def _page(audit: Mapping[str, object], *, by_meaning: bool) -> str:
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    templates.filters |= {"day": show_day, "time": show_time, "number": "{:,}".format, "counted": counted}
    page = templates.from_string(resource("report.html").read_text("utf-8")).render(
        audit=audit, by_meaning=by_meaning, rating=rating, standings=STANDINGS, version=__version__
    )
    return _UNFIT.sub("\ufffd", page.lstrip().replace("\r\n", "\n"))


def _holdings(redaction: Redaction, since: float | None) -> dict[str, object]:
    """Counts what the memory holds, and names the origins with the most claims."""
    graph, ratings = redaction.rated.graph, redaction.rated.ratings
    claims = graph.is_a(Family.CLAIM)
    standing, dates = claims & ~graph.retired, moments(graph, np.flatnonzero(claims))
    dates = dates[~np.isnan(dates)]
    families = {"Claims": Family.CLAIM, "Conclusions": Family.DERIVED, "Sources": Family.SOURCE}
    origin_lines = _origins(redaction)
    return {
        "period": (float(dates.min()), float(dates.max())) if len(dates) else None,
        "learned_since": None if since is None else int((graph.nodes.learned[claims] >= since).sum()),
        "sizes": {name: _standings(graph, graph.is_a(family)) for name, family in families.items()},
        "entities": int(graph.is_a(Family.ENTITY).sum()),
        "ratings": Counter(
            zip(ratings.letter[standing].tolist(), ratings.digit[standing].tolist(), strict=True)
        ),
        "origins": origin_lines[:_MOST_ORIGINS],
        "more_origins": len(origin_lines[_MOST_ORIGINS:]),
    }


def _standings(graph: Graph, nodes: Mask) -> Counter[str]:
    current = nodes & ~graph.retired
    contested = current & (graph.nodes.status == Status.CONTESTED.value)
    groups = (
        current & ~contested,
        contested,
        nodes & graph.superseded & ~graph.withdrawn,
        nodes & graph.withdrawn,
    )
    return Counter({word: int(group.sum()) for word, group in zip(STANDINGS, groups, strict=True)})


def _shown(redaction: Redaction, row: int) -> Shown:
    rated, graph = redaction.rated, redaction.rated.graph
    standing = "" if graph.standing(row) == "active" else graph.standing(row)
    # Without its words, a reader can ask about a withheld claim only by its id.
    text = f"{graph.text(row)} [{graph.key(row)}]" if redaction.withheld[row] else graph.text(row)
    return Shown(text, "" if graph.withdrawn[row] else rated.grade(row), standing)


def _origins(redaction: Redaction) -> list[dict[str, object]]:
    letters = redaction.rated.ratings.letter
    return [
        {
            "name": redaction.without_quotations(origin.name),
            "kind": origin.kind,
            "sources": len(origin.sources),
            "claims": len(origin.claims),
            "letters": " ".join(map(rating.letter_of, np.unique(letters[origin.sources]).tolist())),
            "is_graded": origin.reliability is not None,
        }
        for origin in origins(redaction.rated.graph)
    ]


def _open_list(redaction: Redaction, found: ReviewList) -> dict[str, object]:
    items = [_open_item(redaction, found, place) for place in range(min(found.count, MOST_ITEMS))]
    about = found.check.report_about or found.about
    return {"title": found.title, "about": about, "total": found.count, "first": items}


def _open_item(redaction: Redaction, found: ReviewList, place: int) -> dict[str, object]:
    rows, text, detail = found.item(place)
    if not found.check.items_are_nodes:
        return {"sides": [Shown(redaction.remark(text))], "more_sides": 0, "detail": redaction.remark(detail)}
    sides = [_shown(redaction, row) for row in rows[:_MOST_SIDES]]
    if found.check.items_repeat_last_node and redaction.withheld[rows[-1]]:
        sides[0] = sides[0]._replace(text=f"Much the same words [{redaction.rated.graph.key(rows[0])}]")
    detail = found.check.report_detail(found.rated, found.found[place])
    return {"sides": sides, "more_sides": len(rows) - len(sides), "detail": redaction.remark(detail, rows)}


def _dealt_with(
    workspace: Workspace, graph: Graph, lists: Sequence[ReviewList]
) -> dict[tuple[str, str], int]:
    with workspace.store.reading() as reader:
        gone = departures_step_by_step(reader)
    removals = Counter((Family.CLAIM if each.claim else Family.ENTITY, each.was_merged) for each in gone)
    claims = _standings(graph, graph.is_a(Family.CLAIM))
    records = [record.properties.get("record") for record in graph.records.values()]
    counts = {
        ("claim retracted", "claims retracted"): claims["retracted"],
        ("claim superseded", "claims superseded"): claims["superseded"],
        ("repeated claim merged", "repeated claims merged"): removals[Family.CLAIM, True],
        ("duplicate subject merged", "duplicate subjects merged"): removals[Family.ENTITY, True],
        ("subject split", "subjects split"): removals[Family.ENTITY, False],
        ("dispute closed", "disputes closed"): sum(
            each.count for each in lists if each.id == SettledDisputes.id
        ),
        ("finding judged to be no problem", "findings judged to be no problem"): records.count(DISMISSAL),
    }
    return {words: count for words, count in counts.items() if count}


def _correction(redaction: Redaction, journal: Journal, entry: Entry, changes: Changes) -> dict[str, object]:
    effects = sorted(_effects(redaction, changes), key=lambda each: each.standing != "kept")
    about = redaction.rated.graph.rows_of(changes.keys).tolist()
    summary = redaction.remark(entry.summary, about)
    # Effects that only repeat the summary are dropped. A standing with a comma adds more, such as "withheld".
    if len(effects) <= 2 and all(each.text in summary and "," not in each.standing for each in effects):
        effects = []
    return {
        "sequence": entry.sequence,
        "at": epoch(entry.at),
        "author": entry.author,
        "summary": summary,
        "reason": redaction.remark(entry.reason, about),
        "is_undone": entry.action not in (UNDO, REDO) and journal.is_undone(entry),
        "effects": effects[:_MOST_EFFECTS],
        "more_effects": len(effects[_MOST_EFFECTS:]),
    }


def _effects(redaction: Redaction, changes: Changes) -> Iterator[Shown]:
    """Names each changed node in full, with what became of it. A summary cuts quotations and only counts."""
    graph = redaction.rated.graph
    hides_copies = redaction.withheld[graph.rows_of(change.key for change in changes.nodes)].any()

    def named(keys: Value | None, fate: str) -> Iterator[Shown]:
        for row in graph.rows_of(map(str, as_list(keys))).tolist():
            yield Shown(_shown(redaction, row).text, standing=fate)

    for change in changes.nodes:
        after = change.after or {}
        if after.get("record") == DISMISSAL:
            yield from named(after.get("ids"), "no problem")
        if not (fate := _fate(change)):
            continue
        if change.key in graph.rows:
            yield from named(change.key, fate)
            if "superseded" in fate:
                yield from named(after.get("superseded_by"), "in its place")
        elif change.after is None and change.node.kind is not Kind.UNKNOWN:
            # A copy that was merged into a withheld claim says the same, perhaps in other words.
            text = "A copy of withheld text" if hides_copies else redaction.remark(change.node.text)
            yield Shown(text, standing=fate)


def _fate(change: NodeChange) -> str:
    before, after = change.before, change.after
    if before is None or after is None:
        return "added" if before is None else "removed"
    words = []
    if before.get("status") != after.get("status"):
        status = as_text(after.get("status"))
        words.append("reinstated" if status in ("", "active") else status)
    if before.get("superseded_by") != after.get("superseded_by"):
        words.append("superseded" if after.get("superseded_by") else "current again")
    if (FALLEN_SUCCESSOR in before) != (FALLEN_SUCCESSOR in after) and "superseded_by" not in change.names:
        words.append("current again" if FALLEN_SUCCESSOR in after else "superseded")
    if "withheld_content" in before and "withheld_content" not in after:
        words.append("text restored")
    elif after.get(WITHHELD_FROM) != AGENT_ONLY and ("withheld_content" in after or WITHHELD_FROM in after):
        words.append("withheld")
    elif "withheld_content" in after and not words:
        words.append("forgotten")
    if before.get("reliability") != after.get("reliability"):
        words.append(f"rated {as_text(after.get('reliability')) or 'F'}")
    if len(as_list(after.get("merged_from_ids"))) > len(as_list(before.get("merged_from_ids"))):
        words.append("kept")
    return ", ".join(words)


def _in_files(workspace: Workspace, graph: Graph, sources: list[int], progress: Progress) -> Mask | None:
    """Marks the nodes that the memory files hold now, or returns None if a file cannot be read."""
    copy, found = workspace.store.location.path, graph.mask([])
    paths = {
        Path(as_text(node.properties.get("path"))) for node in workspace.nodes(graph.keys(sources)).values()
    }
    if copy and (original := original_of(copy)):
        paths = {original.path}
    try:
        for path in paths:
            if not path.name:
                return None
            records = read_graph_file(path, progress, Reading(name_of(path), options_for(copy)))
            found[graph.rows_of(each.key for each in records if isinstance(each, Node))] = True
    except Cancelled:
        raise
    except (UserError, OSError):
        return None
    return found


def _recall(workspace: Workspace, redaction: Redaction, progress: Progress) -> dict[str, object]:
    """Says what still reaches the agent, through its engine or its memory file."""
    graph = redaction.rated.graph
    statements = graph.statements
    engine = workspace.engine
    caveat = engine.caveat if graph.nodes.forgotten.any() else ""
    name = kind_of_memory(workspace, graph)
    behaviour = f"{engine.still_recalled} {caveat}".strip() if name == engine.name else ""
    told = statements & ~graph.nodes.forgotten
    if files := file_sources(workspace, graph).tolist():
        behaviour = f"It reads a file ({name}), which a wrong or outdated claim leaves on saving."
        in_files = _in_files(workspace, graph, files, progress)
        told = statements if in_files is None else statements & (in_files | ~graph.retired)
        if in_files is None:
            behaviour += " The file could not be read, so they are taken to be unsaved."
    fallen = sorted(
        np.flatnonzero(told & graph.retired).tolist(),
        key=lambda row: (-graph.status(row), graph.key(row)),
    )
    repeating = sorted(np.flatnonzero(told & redaction.altered).tolist(), key=graph.key)
    return {
        "engine": name,
        "is_file": bool(files),
        "behaviour": behaviour,
        "standing": int((told & ~graph.retired).sum()),
        "forgotten": int((statements & ~told).sum()),
        "withheld": int((statements & graph.nodes.withheld).sum()),
        "fallen": len(fallen),
        "first_fallen": [_shown(redaction, row) for row in fallen[:_MOST_RECALLED]],
        "repeating": [_shown(redaction, row) for row in repeating[:_MOST_RECALLED]],
        "passages": sorted({redaction.remark(leftover.title) for leftover in workspace.leftovers()}),
    }
