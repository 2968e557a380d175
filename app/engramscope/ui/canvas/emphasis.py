"""Draws over the graph to emphasise the selection, its provenance and what a correction would change."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from engramscope.analysis.provenance import EVIDENCE_LINKS, dependants, with_origins
from engramscope.memory.columns import Rows
from engramscope.memory.vocabulary import Family
from engramscope.ui.canvas.scene import Scene, Stroke, Viewport
from engramscope.ui.canvas.vector import paint_links, paint_nodes
from engramscope.ui.theme import faded
from engramscope.ui.widgets.marks import DETAILED_RADIUS

MOST_DRAWN = 300
"""At most this many nodes or links are emphasised. More would slow each frame and show nothing new."""
MOST_LABELLED = 120
MOST_BOLD_LINKS = 60
"""Above this count, links are drawn thin and pale so that they do not hide the nodes that they lead to."""
VEIL_OPACITY = 0.5


@dataclass(frozen=True, eq=False)
class Emphasis:
    scene: Scene
    selected: Rows
    changing: Rows
    pinned: Rows

    @cached_property
    def trail(self) -> Rows:
        """Returns the links to emphasise: a single node's links and provenance, or those among several."""
        graph = self.scene.rated.graph
        links, rows = graph.links, self.changing if len(self.changing) else self.selected
        if len(rows) != 1 or len(self.changing):
            near = graph.touching().links[graph.touching().slots(rows)]
            members = graph.mask(rows)
            found = near[members[links.start[near]] & members[links.end[near]]]
        else:
            members = with_origins(graph, rows)
            if graph.family(rows[0]) is Family.SOURCE:
                members |= dependants(graph).reach(rows)
            below = graph.outgoing(*EVIDENCE_LINKS)
            evidence = below.links[below.slots(np.flatnonzero(members))]
            own = graph.touching().links_of(rows[0])
            found = np.concatenate([own, evidence[members[links.end[evidence]]]]).astype(np.intp)
        drawn = self.scene.drawn
        return np.unique(found[drawn[links.start[found]] & drawn[links.end[found]]])[:MOST_DRAWN]

    @cached_property
    def members(self) -> Rows:
        """Returns the emphasised nodes: the selected, the changing, then the trail's ends by importance."""
        links = self.scene.rated.graph.links
        ends = np.unique(np.concatenate([links.start[self.trail], links.end[self.trail]]))
        ends = ends[np.argsort(-self.scene.prominence.importance[ends], kind="stable")]
        rows = np.concatenate([self.selected, self.changing, ends])
        rows = rows[np.sort(np.unique(rows, return_index=True)[1])]
        return np.asarray(rows[self.scene.drawn[rows]])

    def labelled(self, viewport: Viewport) -> list[int]:
        found: list[int] = self._in_sight(self.members, viewport)[:MOST_LABELLED].tolist()
        return found

    def paint(self, painter: QPainter, viewport: Viewport, *, exact: bool) -> None:
        scene, colours = self.scene, self.scene.colours
        if len(self.members):
            painter.fillRect(0, 0, viewport.width, viewport.height, faded(colours.canvas, VEIL_OPACITY))
        elif not len(self.pinned):
            return
        stronger = {Stroke.OTHER: colours.entity, Stroke.PROVENANCE: colours.muted}
        for stroke in Stroke:
            colour = QColor(stronger.get(stroke) or stroke.colour(colours))
            links = self.trail[scene.strokes[self.trail] == stroke.value]
            if len(self.trail) <= MOST_BOLD_LINKS:
                width = stroke.width_at(viewport.radius, 0, 1) + 0.6
                paint_links(painter, scene, viewport, links, stroke, colour, width, DETAILED_RADIUS)
            else:
                colour.setAlphaF(1 if stroke is Stroke.CONTRADICTION else 0.4)
                paint_links(painter, scene, viewport, links, stroke, colour, 1)
        self.ring(painter, viewport, self.changing, colours.warning)
        self.ring(painter, viewport, self.selected, colours.accent)
        paint_nodes(painter, scene, viewport, self._in_sight(self.members, viewport), exact=exact)
        painter.setPen(QPen(QColor(colours.text), 4, c=Qt.PenCapStyle.RoundCap))
        for x, y in viewport.to_screen(scene.positions[self._in_sight(self.pinned, viewport)]).tolist():
            painter.drawPoint(QPointF(x - viewport.radius, y - viewport.radius))

    def ring(self, painter: QPainter, viewport: Viewport, rows: Rows, colour: str) -> None:
        radius = viewport.radius * 1.35 + 3
        painter.setPen(QPen(QColor(colour), 2))
        painter.setBrush(faded(colour, 0.16))
        for x, y in viewport.to_screen(self.scene.positions[self._in_sight(rows, viewport)]).tolist():
            painter.drawEllipse(QPointF(x, y), radius, radius)

    def _in_sight(self, rows: Rows, viewport: Viewport) -> Rows:
        rows = rows[self.scene.drawn[rows] & (viewport.sides(self.scene.positions[rows]) == 0)]
        return np.asarray(rows[:: len(rows) // MOST_DRAWN + 1])
