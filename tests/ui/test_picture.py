"""What the graph's marks, labels and legend tell the analyst."""

from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QWidget

from benchmarks.memories import conversations
from engramscope.analysis.rated import RatedGraph
from engramscope.layout import arrange
from engramscope.memory.vocabulary import Family
from engramscope.ui.canvas.colouring import colouring
from engramscope.ui.canvas.label_texts import Shared, label_text
from engramscope.ui.canvas.labels import place_labels
from engramscope.ui.canvas.scene import NODE_RADIUS, Scene, Viewport
from engramscope.ui.theme import apply_theme, grade_colour, theme
from engramscope.ui.widgets.marks import Standing, mark_of, rating_mark, sprite
from tests.support.sketch import Sketch

WIDTH, HEIGHT = 700, 560


@pytest.fixture(scope="module")
def chats(qapp):
    rated = RatedGraph.of(conversations(3500).graph())
    graph, everything = rated.graph, np.ones(len(rated.graph), bool)
    positions = arrange(len(graph), graph.links.start, graph.links.end)
    return Scene(rated, positions, everything, everything, colouring(rated, "rating"), theme())


def looking_at(centre, scale):
    x, y = map(float, centre)
    return Viewport(x - WIDTH / 2 / scale, y - HEIGHT / 2 / scale, scale, WIDTH, HEIGHT, NODE_RADIUS)


def pixels_of(mark, scale, ratio):
    picture = sprite(mark, looking_at((0, 0), scale).radius, ratio, theme())
    image = QImage(picture.size(), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    image.fill(QColor(theme().canvas))
    with QPainter(image) as painter:
        painter.drawImage(0, 0, picture)
    return np.frombuffer(image.bits(), np.uint8).reshape(-1, 4)[:, 2::-1].astype(int)


@pytest.mark.parametrize("shade", ["light", "dark"])
@pytest.mark.parametrize("ratio", [1, 2])
def test_every_rating_looks_different_at_every_zoom(qapp, shade, ratio):
    apply_theme(shade, QWidget())
    ratings = [(letter, digit) for letter in range(1, 7) for digit in range(1, 7)]
    for scale in (0.05, 8, 16, 30, 400):
        looks = [pixels_of(rating_mark(Family.CLAIM, *rating), scale, ratio) for rating in ratings]
        for first, second in combinations(looks, 2):
            assert np.count_nonzero(np.abs(first - second).sum(axis=1) > 45) >= 4
        fill = QColor(grade_colour(3)).getRgb()[:3]
        assert np.abs(looks[ratings.index((2, 3))] - fill).sum(axis=1).min() < 90


def test_a_superseded_claim_is_past_in_its_shape_and_its_label(qapp):
    rated = Sketch().source("s").claim("new", "s").claim("old", "s", superseded_by="new").rated()
    new, old = rated.graph.rows_of(["new", "old"])
    assert (mark_of(rated, new).standing, mark_of(rated, old).standing) == (Standing.SOUND, Standing.PAST)
    marks = colouring(rated, "kind")
    assert marks.marks[marks.codes[old]].standing is Standing.PAST
    assert [label_text(rated, row, Shared()).tag for row in (new, old)] == ["C3", "C3 superseded"]
    ink = QColor(theme().text).getRgb()[:3]
    hands = [np.abs(pixels_of(mark_of(rated, row), 72, 2) - ink).sum(axis=1).min() < 30 for row in (new, old)]
    assert hands == [False, True]


def test_from_afar_every_subject_is_named_beside_its_node(chats):
    low, high = chats.positions.min(axis=0), chats.positions.max(axis=0)
    viewport = looking_at((low + high) / 2, float(((WIDTH - 32, HEIGHT - 32) / (high - low)).min()))
    labels = place_labels(chats, viewport, chats.in_sight(viewport)[0], []).labels
    graph = chats.rated.graph
    subjects = np.flatnonzero(graph.is_a(Family.ENTITY))
    assert {label.node: label.look.tag for label in labels} == {row: graph.text(row) for row in subjects}
    for node, box, _ in labels:
        assert box.adjusted(-8, -8, 8, 8).contains(*viewport.to_screen(chats.positions[node]).tolist())


@pytest.mark.parametrize("scale", [24, 72, 200])
@pytest.mark.parametrize("is_selected", [False, True])
def test_near_labels_point_at_their_node_and_cover_nothing(chats, scale, is_selected):
    claim = int(np.flatnonzero(chats.rated.ratings.letter == 3)[40])
    viewport = looking_at(chats.positions[claim], scale)
    nodes, radius = chats.in_sight(viewport)[0], viewport.radius * 0.8
    labels = place_labels(chats, viewport, nodes, [claim] if is_selected else []).labels
    assert len(labels) >= 4
    assert not is_selected or labels[0].node == claim
    centres = viewport.to_screen(chats.positions[nodes]).tolist()
    marks = [QRectF(x - radius, y - radius, 2 * radius, 2 * radius) for x, y in centres]
    assert not any(first.box.intersects(second.box) for first, second in combinations(labels, 2))
    for node, box, look in labels:
        assert QRectF(0, 0, WIDTH, HEIGHT).contains(box)
        assert not any(map(box.intersects, marks))
        if look.tip:
            tip = (box.topLeft() + QPointF(*look.tip)).toTuple()
            assert nodes[np.hypot(*(np.array(centres) - tip).T).argmin()] == node


def about(name, *texts):
    sketch = Sketch().source("s").source("good", "B").entity("subject", name=name)
    for number, text in enumerate(texts):
        sketch.claim(f"c{number}", "s" if number else "good", content=text)
        sketch.link(f"c{number}", "CONCERNS", "subject")
    rated = sketch.rated()
    rows = rated.graph.rows_of(f"c{number}" for number in range(len(texts))).tolist()
    shared = Shared.among(rated, rows)
    return [" ".join(label_text(rated, row, shared)).strip() for row in rows], shared.caption


def test_labels_leave_out_what_most_of_them_share_and_the_caption_says_it():
    texts = "Ann has a dog", "Ann's dog is Toby", "Ann hikes", "Ann bakes", "Anna met Ann", "Not Ann", "Ann"
    said, caption = about("Ann", *texts)
    assert said == ["B3 …has a dog", "…'s dog is Toby", "…hikes", "…bakes", "Anna met Ann", "Not Ann", "Ann"]
    assert caption == "An opening “…” stands for Ann  ·  Claims are rated C3 unless marked"


def test_only_a_subjects_name_is_left_out_and_in_any_script():
    assert about("Ann", *["Never call Ann"] * 5)[0][1] == "Never call Ann"
    assert about("depot", *["The depot is cold"] * 5)[0][1] == "…is cold"
    assert about("田中", *["田中は犬を飼う"] * 5)[0][1] == "…は犬を飼う"
    assert about("Ann", "Ann hikes", "Ann bakes") == (["B3 Ann hikes", "C3 Ann bakes"], "")


@pytest.mark.slow
def test_sources_of_one_claim_fold_away_until_they_are_wanted(analyst, tmp_path):
    sketch = Sketch().entity("depot").source("shared").source("bad", status="retracted").claim("c", "bad")
    for number in range(12):
        sketch.source(f"s{number}", citation=f"Write {number}.").claim(f"c{number}", f"s{number}", "shared")
    for number in range(5):
        sketch.link(f"c{number}", "CONCERNS", "depot")
    path = sketch.write(tmp_path)
    analyst.window.open(path)
    analyst.settle()

    def drawn_sources():
        graph = analyst.state.graph
        return set(graph.keys(analyst.bench.canvas.current_scene().drawn & graph.is_a(Family.SOURCE)))

    assert drawn_sources() == {"shared", "bad"}
    assert "source (12 folded)" in [entry.text for _, entry in analyst.bench.legend.entries]
    assert "s3" in analyst.shown()
    analyst.click_node("c3")
    assert drawn_sources() == {"shared", "bad", "s3"}
    analyst.state.select(())
    analyst.state.change_filters(search='"Write 7."')
    assert drawn_sources() == {"shared", "bad", "s7"}
    analyst.press("Shift+A", "Shift+H")
    assert len(drawn_sources()) == 14
    analyst.restart()
    analyst.window.open(path)
    analyst.settle()
    assert len(drawn_sources()) == 14


def test_the_legend_is_small_covers_no_node_and_filters(in_demo):
    canvas, legend = in_demo.bench.canvas, in_demo.bench.legend
    assert legend.height() < canvas.height() / 12
    top = legend.mapTo(canvas, QPoint()).y()
    assert max(canvas.point_of(key).y() for key in in_demo.state.graph.rows) < top - 10
    box = next(box for box, entry in legend.entries if entry.cell == (5, 0))
    in_demo.click(legend, box.center().toPoint())
    assert {in_demo.grade(key)[0] for key in in_demo.shown()} == {"E"}
    in_demo.click(legend, box.center().toPoint())
    assert not in_demo.state.filters.is_set


def test_from_afar_two_subjects_in_one_crowd_both_have_a_name(chats):
    first, second = [row for row in chats.prominence.names if chats.prominence.is_entity[row]][:2]
    crowd = np.random.default_rng(1).uniform(-150, 150, chats.positions.shape).astype(np.float32)
    crowd[chats.prominence.names] = 9000
    crowd[[first, second]] = (0, 0), (18, -13)
    everything = np.ones(len(crowd), bool)
    scene = Scene(chats.rated, crowd, everything, everything, colouring(chats.rated, "rating"), theme())
    labels = place_labels(scene, looking_at((0, 0), 1), np.flatnonzero(crowd[:, 0] < 9000), []).labels
    assert {label.node for label in labels} == {first, second}
