"""Shows a drop-down for each filter. They mirror the view state, so filters set elsewhere show here too."""

from collections import Counter
from functools import partial

import numpy as np
from PySide6.QtWidgets import QComboBox, QFrame

from engramscope.analysis.dossiers import kind_word
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, Kind, LinkType, Status
from engramscope.memory.wording import one_line
from engramscope.ui.commands import Commands
from engramscope.ui.session.state import ViewState
from engramscope.ui.shell.workbench import Slot, Workbench
from engramscope.ui.widgets.basics import row, set_role
from engramscope.ui.widgets.dropdown import Dropdown

MOST_CHOICES = 200
_TITLES = {"kinds": "Kind", "statuses": "Status", "agent": "Agent", "source": "Source", "run": "Run"}
Options = dict[object, str]
"""Options map each value that a filter can take to its title."""


class FilterDropdown(Dropdown):
    """Offers the choices of one filter. The first choice turns the filter off."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.values: list[object] = []
        self.setMinimumContentsLength(8)

    def offer(self, options: Options, current: object, other: str = "") -> None:
        options = options if current in options else {**options, current: other or str(current)}
        if list(options) != self.values:
            self.values = list(options)
            self.clear()
            self.addItems([one_line(text, 60) for text in options.values()])
        self.setCurrentIndex(self.values.index(current))
        self.setVisible(len(options) > 1)


class FilterBar(QFrame):
    def __init__(self, state: ViewState, commands: Commands) -> None:
        super().__init__()
        self._state = state
        self._counted: tuple[Graph, dict[str, Options]] | None = None
        self.choices = {name: FilterDropdown(title) for name, title in _TITLES.items()}
        for name, choice in self.choices.items():
            choice.activated.connect(partial(self._chosen, name))
        clear = commands.button("show_all", "Clear", "link")
        self.setLayout(row(*self.choices.values(), clear, margins=(10, 5, 10, 5)))
        self.setFocusProxy(self.choices["kinds"])
        set_role(self, "bar")
        state.shown_changed.connect(self._mirror)

    def showEvent(self, event: object) -> None:
        self._mirror()

    def _chosen(self, name: str, place: int) -> None:
        self._state.change_filters(**{name: self.choices[name].values[place]})

    def _mirror(self) -> None:
        if not self.isVisible():
            return
        filters, graph, choices = self._state.filters, self._state.graph, self.choices
        if self._counted is None or not graph.has_shape_of(self._counted[0]):
            self._counted = graph, _options(graph)
        for name, options in self._counted[1].items():
            other = "Several" if name in ("kinds", "statuses") else ""
            if name == "source" and filters.source and filters.source in graph.rows:
                other = graph.text(graph.rows[filters.source])
            choices[name].offer(options, getattr(filters, name), other)


def _options(graph: Graph) -> dict[str, Options]:
    def commonest(column: np.ndarray) -> Options:
        return {value: value for value, _ in Counter(filter(None, column.tolist())).most_common(MOST_CHOICES)}

    families: Options = {
        frozenset(kind for kind in Kind if kind.family is family): f"All {family.noun}s"
        for family in (Family.CLAIM, Family.DERIVED, Family.ENTITY)
    }
    sources = np.flatnonzero(graph.is_a(Family.SOURCE))
    claims_of = graph.incoming(LinkType.SOURCED_FROM).degree
    busiest = sources[np.argsort(-claims_of[sources], kind="stable")[:MOST_CHOICES]].tolist()
    kinds: Options = {frozenset([kind]): kind_word(kind) for kind in Kind if kind.value in graph.nodes.kind}
    statuses: Options = {frozenset([status]): str(status).title() for status in Status if status}
    return {
        "kinds": {frozenset(): "Any kind", **families, **kinds},
        "statuses": {frozenset(): "Any status", **statuses},
        "agent": {None: "Any agent", **commonest(graph.nodes.agent)},
        "source": {None: "Any source", **{graph.key(source): graph.text(source) for source in busiest}},
        "run": {None: "Any run", **commonest(graph.nodes.run)},
    }


def install_filter_bar(bench: Workbench) -> None:
    bar = FilterBar(bench.session.state, bench.commands)
    bench.put(Slot.UNDER_TOP, bar)
    bench.make_optional("filters", bar, "Shift+F", "filters")
