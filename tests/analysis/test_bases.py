import random

import numpy as np

from engramscope.analysis.provenance import base_claims
from engramscope.memory.vocabulary import Family, Kind, LinkType
from tests.support.sketch import Sketch


def test_shared_grounds_give_what_a_plain_walk_gives():
    sketch, draw = Sketch(), random.Random(0)
    for at in range(30):
        sketch.source(f"s{at}", draw.choice("ABCDE"), status=draw.choice([None, None, "retracted"]))
    below = [f"c{at}" for at in range(60)]
    for key in below:
        sketch.claim(key, f"s{draw.randrange(30)}", status=draw.choice(["active", "active", "retracted"]))
    for at in range(45):
        sketch.derived(f"d{at}", *draw.sample(below, draw.choice([1, 2, 12])), kind=Kind(5 + at // 15))
        below.append(f"d{at}")
    rated = sketch.link("d0", "DERIVED_FROM", "d44").rated()
    graph, sourcing = rated.graph, rated.graph.outgoing(LinkType.SOURCED_FROM)
    for row in np.flatnonzero(graph.is_a(Family.DERIVED)).tolist():
        claims, base = base_claims(graph, row), rated.bases.of(row)
        live, sources = claims[~graph.withdrawn[claims]], sourcing.step(claims).tolist()
        lending = [source for source in sourcing.step(live).tolist() if not graph.withdrawn[source]]
        assert (base.claims, base.live_claims, base.sources) == (len(claims), len(live), len(sources))
        assert sorted(base.best_sources) == sources
        assert base.worst_source == max(lending, key=lambda s: (rated.grade(s), graph.key(s)), default=None)
