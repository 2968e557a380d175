"""Which rows are one claim, within a table and with what the memory already has."""

import pytest

from engramscope.importers.ids import minted_id
from engramscope.importers.reading import ReadOptions
from engramscope.importers.table.preview import preview_table
from engramscope.memory.vocabulary import Family, LinkType
from tests.support.correcting import do
from tests.support.memories import DATA

HEAD = "claim,source,rating,entities,kind,date,id,contradicts,user_id\n"
ALICE, BOB = "Lives in Paris,Census,B3,Alice,,,,,\n", "Lives in Paris,Forum,B3,Bob,,,,,\n"
PLAIN_ID = minted_id("claim", "table", "Lives in Paris")


def imported(memory, *rows):
    path = memory.folder / "claims.csv"
    path.write_text(HEAD + "".join(rows), "utf-8")
    report = memory.fill(path)
    return report.nodes, report.links, report.skipped


def claims(memory):
    """The rating and the subjects of each, by id."""
    rated = memory.open().load()
    graph, about = rated.graph, rated.graph.outgoing(LinkType.CONCERNS)
    rows = (row for row in range(len(graph)) if graph.family(row) is Family.CLAIM)
    return {graph.key(row): (rated.grade(row), *sorted(map(graph.text, about[row]))) for row in rows}


def test_the_same_words_about_two_people_are_two_claims(memory):
    imported(memory, ALICE, BOB)
    found = claims(memory)
    assert sorted(found.values()) == [("B3", "Alice"), ("B3", "Bob")]
    assert found[PLAIN_ID] == ("B3", "Alice")
    assert imported(memory, BOB, ALICE) == (0, 0, [])


@pytest.mark.parametrize(
    ("text", "later_source", "count"),
    [("The backup failed.", "Log", 2), ("The backup failed.", "Blog", 1), ("Backups are off.", "Log", 1)],
)
def test_a_deed_that_one_source_tells_months_apart_is_two_events(case_file, text, later_source, count):
    rows = f"{text},Log,B3,,,2026-01-05,,,\n", f"{text},{later_source},B3,,,2026-09-05,,,\n"
    imported(case_file, *rows)
    assert len(claims(case_file)) == count
    assert imported(case_file, *rows) == (0, 0, [])


@pytest.mark.parametrize("day", ["1970-01-01", "1970-01-02"])
@pytest.mark.parametrize(("other_days", "count"), [([""], 1), (["", "1971-05-05"], 3)])
def test_an_undated_row_joins_an_event_only_if_there_is_just_one(case_file, day, other_days, count):
    imported(case_file, *(f"The backup failed.,Log,B3,,event,{each},,,\n" for each in (day, *other_days)))
    assert len(claims(case_file)) == count


def test_the_preview_rates_each_of_them(tmp_path):
    (path := tmp_path / "claims.csv").write_text(HEAD + ALICE + BOB.replace("B3", "E5"), "utf-8")
    assert list(preview_table(path, ReadOptions()).ratings.values()) == ["B3", "E5"]


@pytest.mark.parametrize("key", ["", "1"])
def test_a_row_never_joins_the_withheld_claim_of_somebody_else(case_file, key):
    alice, bob = (row.replace(",,,,,", f",,,{key},,") for row in (ALICE, BOB))
    imported(case_file, alice)
    do(case_file.open(), "retract", key or PLAIN_ID, withhold=True)
    imported(case_file, bob)
    graph = case_file.open().load().graph
    (standing,) = graph.keys(graph.beliefs)
    found = claims(case_file)
    assert (found[standing], found[key or PLAIN_ID][1:]) == (("B3", "Bob"), ("Alice",))
    assert imported(case_file, bob)[:2] == imported(case_file, alice)[:2] == (0, 0)


def test_a_second_source_joins_the_claim_that_it_is_about(case_file):
    imported(case_file, ALICE, BOB)
    imported(case_file, "Lives in Paris,Lease,B3,bob,,,,,\n")
    assert sorted(claims(case_file).values()) == [("B2", "Bob"), ("B3", "Alice")]


def test_a_row_with_no_entities_joins_the_only_claim_that_fits(case_file):
    imported(case_file, ALICE, BOB.replace("Bob", ""))
    assert list(claims(case_file).values()) == [("B2", "Alice")]


@pytest.mark.parametrize("source", ["Log,B3", ","])
def test_an_event_has_its_day(case_file, source):
    january, september = (f"The backup failed.,{source},,event,2026-{m}-05,,,\n" for m in ("01", "09"))
    imported(case_file, january)
    assert imported(case_file, january, september)[0] == 1
    assert imported(case_file, september, january) == (0, 0, [])
    assert len(claims(case_file)) == 2


def test_each_tenant_has_its_own_claim(case_file):
    rows = [f"Is allergic to sesame,,,,,,,,{user}\n" for user in ("ann", "bo")]
    imported(case_file, *rows)
    assert sorted(case_file.open().load().graph.nodes.tenant) == ["ann", "bo"]
    assert imported(case_file, *reversed(rows)) == (0, 0, [])


def test_a_contradiction_by_text_finds_the_claim_about_the_same_subject(case_file):
    imported(case_file, ALICE, BOB, "Lives in Rome,Bank,B3,Bob,,,rome,Lives in Paris,\n")
    graph = case_file.open().load().graph
    (rival,) = graph.keys(graph.touching(LinkType.CONTRADICTS)[graph.rows["rome"]])
    assert claims(case_file)[rival][1:] == ("Bob",)


def test_merging_subjects_or_claims_does_not_bring_a_row_in_again(case_file):
    imported(case_file, ALICE, BOB)
    workspace, (bobs,) = case_file.open(), claims(case_file).keys() - {PLAIN_ID}
    alice, bob = (minted_id("entity", "table", name) for name in ("alice", "bob"))
    do(workspace, "merge_entities", bob, merge_with=alice)
    assert imported(case_file, ALICE, BOB)[:2] == (0, 0)
    do(workspace, "merge_claims", bobs, merge_with=PLAIN_ID)
    assert imported(case_file, ALICE, BOB)[:2] == (0, 0)


def test_rows_that_the_last_release_joined_add_nothing(case_file):
    case_file.fill(DATA / "joined-rows.jsonl")
    before = case_file.dump()
    report = case_file.fill(DATA / "joined-rows.csv")
    assert (report.nodes, report.links, report.skipped, case_file.dump()) == (0, 0, [], before)
