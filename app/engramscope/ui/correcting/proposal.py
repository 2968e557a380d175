"""What the correction dialog needs to know about one kind of correction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress
from engramscope.ui.widgets.form import Form, Values
from engramscope.workspace.workspace import Workspace

Planner = Callable[[Workspace, Values, Progress], Preview]


@dataclass(frozen=True)
class Proposal:
    verb: str
    subject: str
    advice: str
    plan: Planner
    """The planner runs in the background, on the form's values."""
    form: Form = field(default_factory=Form)
    can_forget: bool = False
    """It may make the agent forget, so the dialog offers whatever would still repeat the words."""
    count_citing: Callable[[], int] = lambda: 0
    """It counts the sources that the value `citing` would retract too, and runs in the background."""
    only_rewrites: bool = False
    """It makes the agent forget nothing more, but takes the edits of passages all the same."""
    extent: Callable[[Values], str] | None = None
    """A line to go above the count of changes. Runs in the background."""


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
    """How many nodes may be selected."""
    choose: Choose | None = None
    """Which of the selected nodes it works on, where those are not simply the action's targets."""


MENU_ITEMS: dict[str, MenuItem] = {}


def in_menu(
    title: str, group: str, shortcut: str = "", most: int | None = None, choose: Choose | None = None
) -> Callable[[P], P]:
    """Offers the action that has this function's name, for the nodes that `ACTIONS` says it suits."""

    def register(propose: P) -> P:
        MENU_ITEMS[propose.__name__] = MenuItem(propose, title, group, shortcut, most, choose)
        return propose

    return register


def requesting(build: Callable[[Values], Sequence[CorrectionRequest]]) -> Planner:
    """Of several requests, those that do not apply are left out, and the preview says so.

    With the value `restatements`, what would go on repeating forgotten words is retracted in the same way.
    Any passages that the analyst has edited are rewritten in the same step.
    """

    def plan(workspace: Workspace, values: Values, progress: Progress) -> Preview:
        requests = build(values)
        preview = workspace.preview(requests, skip_rejected=True, progress=progress)
        restatements = [
            each.id for each in preview.restatements if each.can_withhold and values.get("restatements")
        ]
        private = {"withhold": True} if any((each.payload or {}).get("withhold") for each in requests) else {}
        more = [request(key, "retract", values, **private) for key in restatements]
        if preview.changeset.forecast.leftovers:
            more += rewritings(values)
        if not more:
            return preview
        return workspace.preview([*requests, *more], skip_rejected=True, progress=progress)

    return plan


def rewritings(values: Values) -> list[CorrectionRequest]:
    """Make a request for each passage that the analyst has edited in the dialog."""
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
