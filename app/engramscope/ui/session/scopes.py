"""The parts of a memory that can be sent somewhere, by the title that a dialog gives them."""

import numpy as np

from engramscope.memory.columns import Rows
from engramscope.memory.wording import quoted
from engramscope.ui.session.session import Session
from engramscope.ui.session.state import in_view


def possible_scopes(session: Session) -> dict[str, Rows]:
    state = session.state
    scopes = {"The selection": state.selected_rows} if state.selection else {}
    if not state.shown.all():
        scopes["What is shown"] = np.flatnonzero(state.shown)
    for name, view in session.settings.saved_views.items():
        shown = in_view(state.graph, view.focus, view.hidden) & view.filters.mask(state.rated)
        scopes[f"The saved view {quoted(name, 30)}"] = np.flatnonzero(shown)
    everything = "Everything loaded" if session.workspace.coverage else "Everything"
    return scopes | {everything: np.arange(len(state.graph))}
