"""Previews a correction as its fields are filled in, and writes exactly the step last previewed."""

import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QWidget

from engramscope.corrections.effects import Effect
from engramscope.corrections.preview import Preview
from engramscope.corrections.restatements import newly_forgotten
from engramscope.engines.protocol import Stale
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted
from engramscope.ui.correcting.effects_list import EffectsList, tally
from engramscope.ui.correcting.leftovers import LeftoverEditor
from engramscope.ui.correcting.proposal import NothingToDo, Proposal, retractable_restatements
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.activity import Activity
from engramscope.ui.widgets.basics import default_button, label, notice, row, say, section, set_role
from engramscope.ui.widgets.dialogs import TaskDialog
from engramscope.ui.widgets.form import Values
from engramscope.workspace.files.working_copies import title_of
from engramscope.workspace.receipts import Receipt

_ABOUT_THE_AGENT = re.compile(r", and the agent [^.]*")
"""No agent reads a working copy, so this clause is cut from the advice there."""
_STAND_IN_REASON = "(to be given)"


class CorrectionDialog(TaskDialog):
    previewed = Signal()
    typing_milliseconds = 120

    def __init__(self, session: Session, proposal: Proposal, parent: QWidget) -> None:
        super().__init__(proposal.verb, session.tasks, parent)
        self._session, self._proposal, self.form = session, proposal, proposal.form
        self.preview: Preview | None = None
        """The preview is None from each edit until the step has been planned again."""
        self._confirmed_early = False
        self.effects, self.leftovers = EffectsList(), LeftoverEditor()
        self.tally, self.skipped, self.warning = notice("strong"), notice("muted"), notice("warning")
        self.options = {
            "restatements": QCheckBox("Also retract what repeats its words"),
            "citing": QCheckBox(),
        }
        self._lacking = label(role="muted")
        self.confirm_button = default_button(proposal.verb, self._confirm)
        self.lay_out(
            self.form,
            section("What will change"),
            self.tally,
            self.effects,
            self.skipped,
            self.warning,
            self.leftovers,
            *self.options.values(),
            self.problem,
            row(Activity(session.tasks, can_cancel=False), None),
            beside=[self._lacking],
            buttons=[self.confirm_button],
            grow=self.form if self.form.grows else self.effects,
            headline=f"{proposal.verb} {proposal.subject}",
            advice=_ABOUT_THE_AGENT.sub("", proposal.advice) if session.is_a_copy else proposal.advice,
        )
        if self.form.grows:
            self.effects.setFixedHeight(self.effects.minimumHeight() + 2)
        next(iter(self.form.fields.values()), self.confirm_button).setFocus()
        self.form.changed.connect(self._edited)
        self.leftovers.changed.connect(self._edited)
        for option in self.options.values():
            option.hide()
            option.toggled.connect(self._edited)
            # A click must not take the keys from the reason, whose first space would untick the box.
            option.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.confirm_button.click)
        self.finished.connect(lambda: session.state.set_highlight(()))
        self.form.prepare(session.tasks)
        self.plan()

    @property
    def _values(self) -> Values:
        ticked = {name: True for name, option in self.options.items() if option.isChecked()}
        return {**self.form.values, **ticked, "edits": self.leftovers.edits}

    def _edited(self) -> None:
        self.preview, self._confirmed_early = None, False
        self._show_readiness()
        self.plan_after_typing()

    def _show_readiness(self) -> None:
        lacking = next(iter(self.form.lacking.values()), "")
        self._lacking.setText(lacking and f"{lacking} to go on.")
        self.confirm_button.setEnabled(not lacking and not self.writing)

    def plan(self, after_failure: UserError | None = None) -> None:
        self.stop_reading()
        self._show_readiness()
        if self.form.lacking.keys() - {"reason"}:
            self._show_nothing("The changes will show here.")
            return
        # The effects do not depend on the reason, so they show before it is typed.
        values = {"reason": _STAND_IN_REASON, **self._values} if self.form.lacking else self._values
        proposal, workspace = self._proposal, self._session.workspace

        def work(progress: Progress) -> tuple[Preview, str, int]:
            preview = proposal.plan(workspace, values, progress)
            extent = f"{proposal.extent(values)}\n" if proposal.extent else ""
            return preview, extent + tally(preview), proposal.count_citing()

        def show(outcome: tuple[Preview, str, int]) -> None:
            say(
                self.problem, f"{after_failure} The list above is the fresh preview." if after_failure else ""
            )
            self._show(*outcome)

        self.read(work, show, "Working out the changes")

    def _show(self, preview: Preview, summary: str, citing: int) -> None:
        refusals = preview.refusals
        sources = counted(citing, "source that cites", "sources that cite")
        self.options["citing"].setText(f"Also retract {sources} it")
        self.options["citing"].setVisible(bool(citing))
        # A ticked box stays in sight, although the preview then has no restatements left to offer.
        forgets = bool(newly_forgotten(preview.changeset.changes))
        is_taken = forgets and "restatements" in self._values
        can_take = self._proposal.can_forget and bool(retractable_restatements(preview))
        self.options["restatements"].setVisible(is_taken or can_take)
        if refusals and len(refusals) == len(preview.results):
            self.show_failure(UserError(refusals[0].message))
            return
        shown, fresh = self.effects, preview.changeset.forecast.writes
        as_seen = (
            self._confirmed_early
            and _without_ids(preview.effects) == _without_ids(shown.effects)
            and fresh == shown.writes
        )
        self.preview = preview
        self.effects.show_effects(preview.effects, "No status or rating changes.", fresh)
        say(self.tally, summary)
        say(self.skipped, f"{len(refusals):,} left out. {refusals[0].message}" if refusals else "")
        caveat = self._copy_caveat()
        is_all_forgotten = forgets and not (
            caveat or preview.restatements or preview.changeset.forecast.uncleared
        )
        set_role(self.warning, "muted" if is_all_forgotten or self._session.followed_file else "warning")
        warning = " ".join(filter(None, [preview.warning, preview.restatement_warning]))
        say(self.warning, caveat if self._session.is_a_copy else warning)
        if self._proposal.can_forget or self._proposal.only_rewrites:
            self.leftovers.offer(preview.changeset.forecast.leftovers)
        self._session.state.set_highlight(
            [effect.id for effect in preview.effects] or preview.changeset.changes.keys
        )
        self.previewed.emit()
        # Return pressed just after typing counts, provided that the analyst has seen these very effects.
        if as_seen:
            self._confirm()
        self._confirmed_early = False

    def _copy_caveat(self) -> str:
        """Returns the warning for a working copy. It replaces the forecast, since no agent reads a copy."""
        path = Path(self._session.recent.target)
        if self._session.followed_file:
            return f"{title_of(path)} changes when you save to it."
        if self._proposal.can_forget and self._session.is_a_copy:
            return f"Only this copy changes, not {title_of(path)} or the memory that it came from."
        return ""

    def _show_nothing(self, advice: str) -> None:
        self.preview, self._confirmed_early = None, False
        self.effects.show_effects([], advice)
        for widget in (self.tally, self.skipped, self.warning, self.problem):
            widget.hide()
        self._session.state.set_highlight(())

    def show_failure(self, error: UserError) -> None:
        self._show_nothing("Nothing.")
        if isinstance(error, NothingToDo):
            say(self.tally, str(error))
            self.effects.hide()
            self.confirm_button.setEnabled(False)
            self.fit_to_text()
        else:
            say(self.problem, str(error))

    def _confirm(self) -> None:
        if self.writing or self.form.lacking:
            return
        if self.preview is None:
            self._confirmed_early = bool(self.tally.isVisibleTo(self))
            self.plan()
            return
        self.writing = self._session.commit(self.preview, self._written, self._not_written)
        self._lock(True)

    def _lock(self, is_writing: bool) -> None:
        for widget in (self.form, self.leftovers, *self.options.values(), self.confirm_button):
            widget.setEnabled(not is_writing)

    def _written(self, receipt: Receipt) -> None:
        self.writing = None
        self.accept()

    def _not_written(self, error: UserError) -> None:
        self.writing = None
        self._lock(False)
        if isinstance(error, Stale):
            self.preview = None
            self.plan(after_failure=error)
        else:
            # The same preview stays, so that trying again can never apply the step twice.
            say(self.problem, str(error))
            if isinstance(error, Cancelled):
                self.confirm_button.setFocus()


def _without_ids(effects: Sequence[Effect]) -> list[tuple[str, str, str]]:
    """Returns the effects without their ids, since new nodes get other ids in each preview."""
    return [(effect.text, effect.status_change, effect.rating_change) for effect in effects]
