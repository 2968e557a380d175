"""A file of entities and relations, as the window shows it."""

from engramscope.memory.vocabulary import Family
from engramscope.ui.canvas.labels import place_labels
from engramscope.ui.widgets.marks import DETAILED_RADIUS
from tests.support.memory_files import as_lines, entity, relation

NOTES = [
    f"Owns {thing}"
    for thing in ["pens", "ink", "tea", "maps", "clocks", "boats", "figs", "rope", "bells", "kites"]
]


def test_the_file_is_folded_away_and_a_dossier_reads_like_its_line(analyst, tmp_path):
    path = tmp_path / "memory.jsonl"
    path.write_text(
        as_lines(relation("Al", "knows", "Bo"), entity("Al", *NOTES), entity("Bo"), entity("Cy")), "utf-8"
    )
    analyst.window.open(path)
    analyst.settle()
    graph, page = analyst.state.graph, analyst.bench.subjects.page
    keys = {graph.text(row): key for key, row in graph.rows.items()}
    analyst.state.select([keys["Al: Owns tea"]])
    assert not (analyst.bench.canvas.current_scene().drawn & graph.is_a(Family.SOURCE)).any()

    analyst.bench.commands["move_claim"].trigger()
    analyst.settle()
    analyst.type("Cy")
    analyst.confirm()
    assert analyst.state.graph.text(analyst.state.current) == "Cy: Owns tea"

    analyst.state.select([keys["Al"]])
    analyst.bench.commands["open_dossier"].trigger()
    analyst.settle()
    listed = [line.split(" | ")[0] for line in analyst.lines(page.claims)]
    assert listed == [*NOTES[:2], *NOTES[3:], "Al knows Bo"]


def test_subjects_that_are_ringed_by_their_claims_are_still_named(analyst, tmp_path):
    names = [f"Regional warehouse {letter}" for letter in "ABCDEFGHIJKLMNOP"]
    path = tmp_path / "memory.jsonl"
    path.write_text(as_lines(*(entity(name, *NOTES) for name in names)), "utf-8")
    analyst.window.open(path)
    analyst.settle()
    canvas = analyst.bench.canvas
    scene, viewport = canvas.current_scene(), canvas.camera.viewport
    labels = place_labels(scene, viewport, scene.in_sight(viewport)[0], []).labels
    assert viewport.radius >= DETAILED_RADIUS
    assert len({analyst.state.graph.text(label.node) for label in labels} & set(names)) >= len(names) / 2
