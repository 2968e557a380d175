"""The audit report: one HTML page that loads nothing, for a colleague who does not have the app."""

import re
from pathlib import Path

import jinja2

from engramscope import __version__
from engramscope.analysis.rated import RatedGraph
from engramscope.atomic_files import write_whole
from engramscope.bundled import resource
from engramscope.memory import rating
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.times import show_day, show_time
from engramscope.memory.wording import counted
from engramscope.workspace.exports.audit import STANDINGS, Audit, audit
from engramscope.workspace.meaning import Meaning
from engramscope.workspace.reviewing import checks_outside_the_window, run_checks
from engramscope.workspace.scanning import Scanner
from engramscope.workspace.workspace import Workspace

# Controls and halves of surrogate pairs cannot be shown, and an override would reverse the words around it.
_UNFIT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def check_report_path(path: Path) -> None:
    """Call this before the work is done. Requiring the ending keeps a slip from replacing a case file."""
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
) -> Audit:
    """`rated` is the whole memory. Nothing is written to it."""
    checks = checks_outside_the_window(rated)
    lists = run_checks(
        workspace, rated, checks, lambda: scanner.scan(rated, progress, meaning=meaning), progress
    )
    found = audit(workspace, rated, lists, since, progress, include_withheld=include_withheld)
    progress("Writing the report", None)
    write_whole(path, _page(found, by_meaning=meaning is not None).encode())
    return found


def _page(found: Audit, *, by_meaning: bool) -> str:
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    templates.filters |= {"day": show_day, "time": show_time, "number": "{:,}".format, "counted": counted}
    page = templates.from_string(resource("report.html").read_text("utf-8")).render(
        audit=found, by_meaning=by_meaning, rating=rating, standings=STANDINGS, version=__version__
    )
    return _UNFIT.sub("\ufffd", page.lstrip().replace("\r\n", "\n"))
