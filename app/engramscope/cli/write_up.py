"""Drafting an export's write-up, showing it, and asking whether to write it."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, TextIO

from engramscope.cli.output import printable, say
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress

if TYPE_CHECKING:
    from engramscope.llm.asker import Asker
    from engramscope.wiki import ExportPlan, WriteUp


def draft(asker: "Asker", plan: "ExportPlan", progress: Progress, *, as_json: bool) -> "WriteUp":
    from engramscope.llm.write_up.drafting import draft_write_up

    try:
        return draft_write_up(asker, plan, progress)
    except UserError:
        if asker.usage.input_tokens and not as_json:
            say(_usage(asker))
        raise


def described(asker: "Asker", plan: "ExportPlan") -> dict[str, object]:
    page = plan.drafted_page
    return {
        "path": page.path.as_posix(),
        "text": page.preview,
        "model": asker.provider.model,
        "usage": asdict(asker.usage),
    }


def show(asker: "Asker", plan: "ExportPlan", screen: TextIO) -> None:
    page = plan.drafted_page
    replaces = ", replacing the earlier write-up" if page.found else ""
    for line in (f"{page.path}{replaces}:", "", *page.preview.splitlines(), "", _usage(asker)):
        print(printable(line), file=screen)


def is_agreed() -> bool:
    if not sys.stdin.isatty():
        return False
    sys.stdout.flush()
    print("Export with this write-up? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _usage(asker: "Asker") -> str:
    return f"{asker.provider.model}: {asker.usage}."
