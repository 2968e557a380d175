"""Which nodes get a label, and in what order: the selection, the clusters' names, then the most important."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QRegion

from engramscope.memory.columns import Rows
from engramscope.ui.canvas.label_fitting import CROWDED, LONG_TAILS, LONGEST_TAILS, TAILS, LabelFitter
from engramscope.ui.canvas.label_texts import Shared
from engramscope.ui.canvas.lettering import CAPTION_HEIGHT, Label
from engramscope.ui.canvas.scene import Scene, Viewport
from engramscope.ui.widgets.marks import DETAILED_RADIUS

FEW = 30
"""From afar, the matches of a search are labelled only if there are no more than this."""
FEW_URGENT, MOST_TRIED, MOST_NAMES = 4, 160, 60


class Labelling(NamedTuple):
    labels: list[Label]
    caption: str = ""
    """What the labels leave out."""


def place_labels(scene: Scene, viewport: Viewport, nodes: Rows, urgent: Sequence[int]) -> Labelling:
    """Label the nodes in sight. The urgent ones come first, and the first of those is written in full."""
    rated, prominence, is_afar = scene.rated, scene.prominence, viewport.radius < DETAILED_RADIUS
    bright = nodes if scene.is_all_bright else nodes[scene.bright[nodes]]
    others = [] if is_afar and len(bright) > FEW else _most_important(scene, bright)
    urgent = urgent[:FEW_URGENT] if is_afar else urgent
    shared = Shared.among(rated, urgent if len(urgent) > FEW // 2 else others)
    names = _cluster_names(scene, viewport, FEW if len(nodes) > CROWDED else MOST_NAMES)
    obstacles = bright if len(bright) > CROWDED else np.union1d(bright, np.array(names, np.intp))
    fitter = LabelFitter(scene, viewport, obstacles, CAPTION_HEIGHT if shared.caption else 0)
    fitter.names([row for row in urgent if prominence.is_entity[row]], is_urgent=True)
    fitter.bubbles(urgent[:1], Shared(), LONGEST_TAILS, is_urgent=True)
    fitter.bubbles(urgent[1:], shared, LONG_TAILS, is_urgent=True)
    fitter.names(
        names if is_afar else [row for row in dict.fromkeys(names + others) if prominence.is_entity[row]]
    )
    subjects = [row for row in names if prominence.is_entity[row]]
    if is_afar and len(prominence.names) <= FEW:
        fitter.names(subjects, is_spaced=False)
    elif len(subjects) > FEW_URGENT and 2 * sum(row in fitter.labels for row in subjects) < len(subjects):
        fitter.names(subjects, may_cover=True)
    first = [row for row in others if not prominence.lone_sources[row]]
    fitter.bubbles(first, shared, TAILS)
    fitter.bubbles(first[:FEW], shared, LONG_TAILS)
    # A source of one claim says little, so it waits until most of the claims have been said.
    if 3 * sum(row in fitter.labels for row in first) >= 2 * len(first):
        fitter.bubbles([row for row in others if prominence.lone_sources[row]], shared, TAILS)
    return Labelling(list(fitter.labels.values()), shared.caption if fitter.leaves_out else "")


def carried_along(
    labels: Sequence[Label], scene: Scene, placed_in: Viewport, viewport: Viewport
) -> list[Label]:
    """The labels moved with their nodes, less any that would now overlap a more important one."""
    positions = scene.positions[[label.node for label in labels]]
    shifts = np.rint(viewport.to_screen(positions) - placed_in.to_screen(positions)).tolist()
    moved: list[Label] = []
    taken = QRegion()
    for label, (x, y) in zip(labels, shifts, strict=True):
        box = label.box.translated(x, y)
        if scene.drawn[label.node] and not taken.intersects(area := box.toRect()):
            taken += area
            moved.append(Label(label.node, box, label.look))
    return moved


def _cluster_names(scene: Scene, viewport: Viewport, most: int) -> list[int]:
    """Pick the largest cluster in each part of the screen before any second, so that no part goes unnamed."""
    rows = scene.prominence.names
    rows = rows[scene.drawn[rows] & (viewport.sides(scene.positions.take(rows, axis=0), 0) == 0)]
    if len(rows) > most:
        side = math.sqrt(viewport.width * viewport.height / MOST_NAMES)
        x, y = (viewport.to_screen(scene.positions.take(rows, axis=0)) // side).astype(np.int16).T
        firsts = np.sort(np.unique(x * 128 + y, return_index=True)[1])
        rows = np.concatenate([rows[firsts], np.delete(rows, firsts)])
    found: list[int] = rows[:most].tolist()
    return found


def _most_important(scene: Scene, nodes: Rows) -> list[int]:
    importance = scene.prominence.importance
    if len(nodes) > MOST_TRIED:
        nodes = nodes[np.argpartition(-importance[nodes], MOST_TRIED)[:MOST_TRIED]]
    found: list[int] = nodes[np.lexsort((nodes, -importance[nodes]))].tolist()
    return found
