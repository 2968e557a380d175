"""The parts of a memory that can be sent somewhere, by the title that a dialog gives them."""

import numpy as np

from engramscope.memory.columns import Rows
from engramscope.memory.wording import quoted
from engramscope.ui.session.session import Session
from engramscope.ui.session.state import in_view


def possible_scopes(session: Session) -> dict[str, Rows]:
    """The rows are those of today's graph, since a vault or an agent must not be told an earlier day."""
    state, graph = session.state, session.state.today.graph
    scopes = {"The selection": graph.rows_of(state.selection)} if state.selection else {}
    if np.count_nonzero(state.shown) < len(graph):
        scopes["What is shown"] = graph.rows_of(state.graph.keys(state.shown))
    for name, view in session.settings.saved_views.items():
        shown = in_view(graph, view.focus, view.hidden) & view.filters.mask(state.today)
        scopes[f"The saved view {quoted(name, 30)}"] = np.flatnonzero(shown)
    everything = "Everything loaded" if session.workspace.coverage else "Everything"
    return scopes | {everything: np.arange(len(graph))}
