"""Defines `Proposal`, which describes a correction to its dialog, and the helpers that build one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.columns import Rows
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress
from engramscope.ui.widgets.form import Form, Values
from engramscope.workspace.workspace import Workspace

Planner = Callable[[Workspace, Values, Progress], Preview]


class NothingToDo(UserError):
    """A planner raises this if it has read the store and found no work. It is not shown as a failure."""


@dataclass(frozen=True)
class Proposal:
    verb: str
    subject: str
    advice: str
    plan: Planner
    """The planner runs in the background, on the form's values."""
    form: Form = field(default_factory=Form)
    can_forget: bool = False
    """If the step can make the agent forget, the dialog offers to deal with whatever repeats the words."""
    count_citing: Callable[[], int] = lambda: 0
    """Counts the citing sources that the dialog offers to retract too. It runs in the background."""
    only_rewrites: bool = False
    """If this is set, the dialog offers passages to edit although the step forgets nothing new."""
    extent: Callable[[Values], str] | None = None
    """Returns a line to show above the count of changes. It runs in the background."""


Propose = Callable[[RatedGraph, Rows], Proposal]
Choose = Callable[[Graph, Rows], Rows]
P = TypeVar("P", bound=Propose)


@dataclass(frozen=True)
class MenuItem:
    propose: Propose
    title: str
    group: str
    shortcut: str
    most: int | None
    """The item is disabled while more nodes than this are selected."""
    choose: Choose | None = None
    """Picks the nodes to work on from the selection. By default, the action's `suited` does that."""


MENU_ITEMS: dict[str, MenuItem] = {}


def in_menu(
    title: str, group: str, shortcut: str = "", most: int | None = None, choose: Choose | None = None
) -> Callable[[P], P]:
    """Adds a menu item for the action that has the same name as the decorated function."""

    def register(propose: P) -> P:
        MENU_ITEMS[propose.__name__] = MenuItem(propose, title, group, shortcut, most, choose)
        return propose

    return register


def requesting(build: Callable[[Values], Sequence[CorrectionRequest]]) -> Planner:
    """Returns a planner that previews the requests from `build`, and leaves out those that are rejected.

    The same step retracts the restatements if the analyst ticked that box, and rewrites any edited passages.
    """

    def plan(workspace: Workspace, values: Values, progress: Progress) -> Preview:
        requests = build(values)
        preview = workspace.preview(requests, skip_rejected=True, progress=progress)
        restatements = retractable_restatements(preview) if values.get("restatements") else []
        private = {"withhold": True} if any((each.payload or {}).get("withhold") for each in requests) else {}
        more = [request(key, "retract", values, **private) for key in restatements]
        if preview.changeset.forecast.leftovers:
            more += rewritings(values)
        if not more:
            return preview
        return workspace.preview([*requests, *more], skip_rejected=True, progress=progress)

    return plan


def retractable_restatements(preview: Preview) -> list[str]:
    """Returns the keys of the restatements that the step can retract too. It cannot retract what it adds."""
    added = preview.outcome.nodes.keys() - preview.changeset.evidence.nodes.keys()
    return [each.id for each in preview.restatements if each.can_withhold and each.id not in added]


def rewritings(values: Values) -> list[CorrectionRequest]:
    """Makes a request for each passage that the analyst has edited in the dialog."""
    return [
        request(shown.claim, "rewrite_passage", values, passage=shown.passage, text=text, was=shown.text)
        for shown, text in values.get("edits", ())
    ]


def request(key: str, action: str, values: Values, *names: str, **more: object) -> CorrectionRequest:
    payload = {name: values[name] for name in ("reason", *names) if name in values}
    return CorrectionRequest(target_id=key, action=action, payload=payload | more)


def with_reason(form: Form | None = None, *, required: bool = True) -> Form:
    form = form or Form()
    hint = "Why? It is kept in the history." if required else "Optional. It is kept in the history."
    form.text("reason", "Reason", hint, wanted="Give a reason" if required else "")
    return form
