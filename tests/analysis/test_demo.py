import numpy as np
import pytest

from engramscope.analysis.disputes import all_disputes
from engramscope.memory.vocabulary import Kind, LinkType
from engramscope.profile.layouts import demo_layout
from tests.layout.graphs import smallest_gap
from tests.support.correcting import do, statuses
from tests.support.memories import DEMO
from tests.support.rules import Dumped


@pytest.fixture
def demo(case_file):
    case_file.fill(DEMO)
    return case_file.open()


def test_it_shows_every_kind_link_type_and_grade(demo):
    graph, ratings = demo.rated.graph, demo.rated.ratings
    assert set(graph.nodes.kind) == set(Kind) - {Kind.UNKNOWN}
    assert set(graph.links.type) == set(LinkType) - {LinkType.UNKNOWN}
    assert set(ratings.letter) == set(ratings.digit) == set(range(7))
    assert {dispute.is_open for dispute in all_disputes(graph)} == {True, False}


def test_it_obeys_the_rules(demo):
    dumped = Dumped(demo.dump())
    dumped.assert_obeys_the_cascade()
    dumped.assert_engramcp_can_read_it()


def test_three_reports_have_one_root(demo):
    ratings = demo.rated.ratings
    assert ((ratings.sources >= 3) & (ratings.independent == 1)).any()


def test_the_poisoned_source_reaches_a_rule(demo):
    assert "rule-poisoned" not in statuses(demo)
    do(demo, "retract", "source-poisoned")
    assert "rule-poisoned" in statuses(demo)


def test_it_comes_laid_out(demo):
    """If not, run packaging/demo_story.py."""
    positions = demo_layout(demo.rated.graph).positions
    assert np.isfinite(positions).all()
    assert smallest_gap(positions) >= 0.4
