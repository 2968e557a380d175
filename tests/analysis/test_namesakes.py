from engramscope.analysis.namesakes import proposed_groups
from tests.support.sketch import Sketch


def chats(*partners, sittings=3):
    """Sam talks with each partner several times. No claim names both of them."""
    sketch = Sketch().entity("sam")
    for partner in partners:
        sketch.entity(partner)
        for source in (f"{partner}{number}" for number in range(sittings)):
            sketch.source(source)
            for place, who in enumerate(("sam", "sam", partner)):
                sketch.claim(f"{source}-{place}", source).link(f"{source}-{place}", "CONCERNS", who)
    return sketch


def groups(sketch):
    graph = sketch.rated().graph
    return {graph.key(each): len(claims) for each, claims in proposed_groups(graph, graph.rows["sam"])}


def test_claims_are_grouped_by_whom_their_sources_speak_of():
    assert groups(chats("ida", "max", "una")) == {"ida": 6, "max": 6, "una": 6}


def test_a_bridge_or_a_companion_of_all_does_not_join_the_groups():
    sketch = chats("ida", "max").entity("paris").entity("user")
    for claim in ("ida0-0", "max0-0"):
        sketch.link(claim, "MENTIONS", "paris")
    for claim in (f"{who}{n}-{place}" for who in ("ida", "max") for n in range(3) for place in range(2)):
        sketch.link(claim, "MENTIONS", "user")
    assert groups(sketch) == {"ida": 6, "max": 6}


def test_one_subjects_topics_are_no_groups():
    sketch = chats("ida", sittings=6).entity("dog").entity("work")
    for number in range(6):
        sketch.link(f"ida{number}-0", "MENTIONS", "dog").link(f"ida{number}-1", "MENTIONS", "work")
    assert groups(sketch) == groups(Sketch().entity("sam")) == {}


def test_with_a_single_source_the_claims_own_links_decide():
    sketch = Sketch().source("table").entity("sam").entity("ida").entity("max")
    for number in range(7):
        sketch.claim(f"c{number}", "table").link(f"c{number}", "CONCERNS", "sam")
        sketch.link(f"c{number}", "MENTIONS", "ida" if number < 4 else "max")
    assert groups(sketch) == {"ida": 4, "max": 3}
