import json
from datetime import date

import pytest

from engramscope.memory.errors import UserError
from engramscope.wiki import HistoryLine, PageType, check_vault
from tests.support.correcting import do
from tests.support.sketch import Sketch
from tests.wiki.memories import demo, export, files_by_id, page, snapshot

ENTRY = "engramscope:export:Memory"


def comparison(vault):
    (key,) = [key for key in files_by_id(vault) if key.startswith("engramscope:dispute:")]
    return page(vault, key)


def nodes_in(vault):
    return {key for key in files_by_id(vault) if not key.startswith("engramscope:")}


def test_a_plan_writes_nothing_and_covers_all_five_types(memory, vault):
    plan = memory.plan(vault, lang="fr")
    assert not vault.exists()
    assert {(item.state, item.problems, item.page.frontmatter.lang) for item in plan.pages} == {
        ("new", (), "fr")
    }
    assert {item.path.parts[0] for item in plan.pages} == {
        "entities",
        "concepts",
        "sources",
        "synthesis",
        "comparisons",
    }
    assert {suggested.type for suggested in plan.analysis.suggested_pages} == set(PageType)
    assert (plan.analysis.entities, plan.analysis.language) == (["Skerrow depot"], "fr")


def test_a_claim_gives_its_rating_evidence_and_contradictions(exported):
    claim = page(exported, "weekly")
    assert (claim["type"], claim["kind"], claim["rating"], claim["status"]) == (
        "concept",
        "Fact",
        "D5",
        "active",
    )
    assert (claim["sources"], claim["learned"]) == (["[[Vendor blog]]"], date(2026, 4, 1))
    assert "## Rated D5: not usually reliable, improbable" in claim.content
    assert "the other side has a better source" in claim.content
    assert "- **D** [[Vendor blog]]\n\t- cites **E** [[Forum post]] (root)" in claim.content
    assert "**B4** [[Backups run nightly]] — open" in claim.content


def test_a_claim_shows_corrections_and_annotations(memory, vault):
    note = json.dumps({"note": "Asked the depot", "author": "ana", "at": "2026-05-01T10:00:00Z"})
    memory.set(
        "nightly",
        status="contested",
        contest_reason="No log",
        earlier_contest_reasons=["Hearsay"],
        annotations=[note],
    )
    memory.journal["nightly"] = [HistoryLine(0, "ana", "Contested", "No log")]
    memory.export(vault)
    content = page(vault, "nightly").content
    assert "> [!warning] Contested\n> No log\n> Earlier: Hearsay" in content
    assert "- 1 May 2026, ana: Asked the depot" in content
    assert "- 1 Jan 1970, ana: Contested — “No log”" in content


def test_an_unsourced_claim_says_so_and_is_no_more_exact_than_the_memory(exported):
    event = page(exported, "outage")
    assert event["sources"] == ["memory:outage"]
    assert "unsourced" in event.content
    assert "happened Feb 2026" in event.content


def test_a_derived_node_leads_to_its_claims_and_their_sources(exported):
    pattern = page(exported, "habit")
    assert (pattern["kind"], pattern["sources"]) == ("Pattern", ["[[Backup log]]"])
    assert "### Derived from\n\n- **B4** [[Backups run nightly]]" in pattern.content


def test_a_dossier_lists_each_claim_once_and_the_latest_first(exported):
    dossier = page(exported, "depot")
    current = dossier.content.partition("## Current\n\n")[2].partition("\n\n")[0]
    assert current.splitlines() == [
        "- 2 Mar 2026: **B4** [[Backups run nightly]]",
        "- Feb 2026: **F6** [[The power failed]]",
    ]
    assert dossier.content.count("[[The power failed]]") == 1
    assert (dossier["aliases"], "rating" in dossier) == (["Skerrow"], False)


def test_a_dossier_is_a_subjects_and_puts_the_better_of_equally_cited_sources_first(memory, vault):
    memory.link("weekly", "CONCERNS", "depot")
    memory.export(vault)
    dossier = page(vault, "depot")
    assert "**Skerrow depot** · Subject (organization)" in dossier.content
    assert dossier["sources"] == ["[[Backup log]]", "[[Vendor blog]]"]


def test_a_dossier_has_the_scans_findings(memory, vault, monkeypatch):
    for key in ("one", "two"):
        memory.add(key, "Fact", "The gate is painted green.")
        memory.link(key, "CONCERNS", "depot")
    memory.export(vault)
    findings = page(vault, "depot").content.partition("## Findings")[2]
    assert findings.count("- Repeated: [[The gate is painted green") == 1
    assert findings.count("]] (2 Mar 2026)") == 2
    monkeypatch.setattr("engramscope.wiki.pages.site.MOST_SCANNED", 1)
    memory.export(vault)
    assert "Not sought" in page(vault, "depot").content


def test_the_parts_of_a_subject_that_was_given_no_type_have_none(case_file, vault):
    (table := case_file.folder / "sams.csv").write_text("claim,entities\nSam rows.,Sam\n", "utf-8")
    case_file.fill(table)
    workspace = case_file.open()
    graph = workspace.rated.graph
    (sam,) = graph.keys(graph.nodes.text == "Sam")
    do(workspace, "split_entity", sam, split_into=["Sam A", "Sam B"])
    export(workspace, vault)
    assert "**Sam A** · Subject\n" in (vault / "entities/Sam A.md").read_text("utf-8")


def test_a_dossier_has_the_junk_that_the_rules_find_unless_it_was_settled(case_file, vault):
    sketch = Sketch().entity("ann", name="Ann").entity("bob", name="Bob").source("chat")
    about_ann = {"junk": "[object Object]", "kept": "Ann: TBD", "gone": "undefined", "sound": "Ann is vegan"}
    for key, text in about_ann.items():
        sketch.claim(key, "chat", content=text).link(key, "CONCERNS", "ann")
    sketch.claim("other", "chat", content="Next steps:").link("other", "CONCERNS", "bob")
    workspace = sketch.into(case_file)

    def junk_on(subject):
        export(workspace, vault)
        return [line for line in page(vault, subject).content.splitlines() if line.startswith("- Junk: ")]

    assert len(junk_on("ann")) == 3
    do(workspace, "dismiss_finding", "kept", kind="junk")
    do(workspace, "retract", "gone", reason="Says nothing")
    (anns,), (bobs,) = junk_on("ann"), junk_on("bob")
    assert ("object Object" in anns, "Next steps" in bobs) == (True, True)


def test_a_dossier_tells_what_is_past_and_every_correction_to_its_claims(store, vault):
    sketch = Sketch().entity("andrew", name="Andrew")
    for at, text in enumerate(["No pets", "A cat", "A dog", "One dog", "A goat", "A job", "A flat"]):
        sketch.source(f"s{at}").claim(f"c{at}", f"s{at}", content=text, ingested_at=f"2026-0{at + 1}-01")
        sketch.link(f"c{at}", "CONCERNS", "andrew")
    workspace = sketch.into(store)
    export(workspace, vault, retracted=True)
    files_by_id(vault)["c4"].unlink()
    do(workspace, "supersede", "c0", other_id="c1", reason="He got one")
    do(workspace, "merge_claims", "c2", merge_with=["c3"])
    do(workspace, "retract", "c4", reason="A joke")
    export(workspace, vault)
    dossier, past, copy = (page(vault, key) for key in ("andrew", "c0", "c3"))
    current, rest = dossier.content.split("## Superseded")
    assert ("No pets" in current, "[[No pets]] (*superseded*) — by [[A cat]]" in rest) == (False, True)
    assert all(step in rest for step in ("tester: Supersede", "tester: Merge", "“A goat” — “A joke”"))
    assert len(dossier["sources"]) == 3
    assert (past["status"], str(past["valid_until"]), past["rating"]) == ("superseded", "2026-02-01", "C3")
    assert "no longer true by 1 Feb 2026\n> It was superseded by [[A cat]].\n> He got one" in past.content
    assert (copy["status"], copy["type"], "[[A dog]]" in copy.content) == ("merged", "concept", True)
    assert "No pets" not in page(vault, "engramscope:export:Memory").content.partition("## Superseded")[0]


def test_the_users_own_columns_are_on_the_claims_page(memory, vault):
    memory.set("nightly", **{"column_status": "[[checked]]", "column_ticket_#:": ["7", "8"]})
    memory.export(vault)
    claim = page(vault, "nightly")
    assert (claim["status"], claim["column_ticket"]) == ("active", "7; 8")
    assert r"*status* \[\[checked\]\]" in claim.content
    assert check_vault(vault) == []


def test_a_source_says_what_it_asserts_and_cites(exported):
    source = page(exported, "blog")
    asserts, cites = source.content.split("## What it cites")
    assert "Rated D: not usually reliable" in asserts
    assert "[[Backups run weekly]]" in asserts
    assert "[[Forum post]]" in cites
    assert "## Cited by\n\n- **D** [[Vendor blog]]" in page(exported, "forum").content


@pytest.mark.parametrize(
    ("resolution", "by", "verdict"),
    [
        ("unresolved", None, "open, with no verdict yet"),
        ("resolved_in_favor_of_target", "ana", "settled in favour of side 1 (ana): “Checked”"),
        ("resolved_in_favor_of_source", "ana", "settled in favour of side 2"),
        ("acknowledged", "ana", "acknowledged"),
        ("acknowledged", "engramscope:retraction", "closed by a retraction, which is no verdict"),
    ],
)
def test_a_comparison_gives_sides_evidence_and_verdict(memory, vault, resolution, by, verdict):
    (link,) = memory.contradictions(["weekly"])
    link.properties.update(resolution_status=resolution, resolved_by=by, resolution_reason="Checked")
    memory.export(vault)
    dispute = comparison(vault)
    assert "## Side 1\n\n> Backups run nightly." in dispute.content
    assert f"Side 1 against side 2: {verdict}" in dispute.content
    assert dispute["sources"] == ["[[Backup log]]", "[[Vendor blog]]"]
    assert dispute["status"] == ("closed" if by else "open")
    assert ("likely to be right. It is rated B4 for now" in dispute.content) == (not by)


def test_a_comparison_says_what_each_side_claims_and_about_whom_before_the_evidence(memory, vault):
    memory.set("weekly", status="contested", content="Backups run weekly | monthly.")
    memory.export(vault)
    opening = comparison(vault).content.partition("## Side 1")[0]
    assert "| 1 | “Backups run nightly.” | **B4**" in opening
    assert "| 2 | “Backups run weekly \\| monthly.” (*contested*) | **D" in opening
    assert "It concerns [[Skerrow depot]].\n\n## Verdict" in opening


def test_an_open_comparison_puts_the_suggested_side_first_though_it_is_the_newer(memory, vault):
    memory.add("hourly", "Fact", "Backups run hourly.", ingested_at="2000-01-01T00:00:00Z")
    memory.link("hourly", "CONTRADICTS", "weekly", resolution_status="unresolved")
    memory.export(vault)
    dispute = comparison(vault)
    assert "hourly" in dispute["title"]
    assert dispute["claim_ids"] == ["nightly", "weekly", "hourly"]


def test_the_entry_page_leads_to_every_other_page(memory, tmp_path):
    vault = tmp_path / "my vault"
    result = memory.export(vault)
    content = page(vault, ENTRY).content
    assert all(f"[[{file.stem}]]" in content for key, file in files_by_id(vault).items() if key != ENTRY)
    assert "3 claims, 1 conclusion, 1 subject and 3 sources" in content
    assert result.entry_page == vault / "synthesis" / "Memory.md"
    assert result.obsidian_url.replace("%5C", "%2F").endswith("%2Fmy%20vault%2Fsynthesis%2FMemory.md")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"nightly", "log", "weekly", "blog", "forum"}),
        ({"contradictions": False}, {"nightly", "log"}),
        ({"provenance": False}, {"nightly", "weekly"}),
    ],
)
def test_provenance_and_rivals_come_along_unless_declined(memory, vault, options, expected):
    memory.export(vault, "nightly", **options)
    assert nodes_in(vault) == expected
    assert "- About: Skerrow depot" in page(vault, "nightly").content
    assert check_vault(vault) == []


def test_retracted_claims_are_left_out_or_marked(memory, vault):
    memory.set("weekly", status="retracted", retract_reason="Made up", content="", withheld_content="Weekly.")
    memory.export(vault, "nightly")
    assert nodes_in(vault) == {"nightly", "log"}
    memory.export(vault, "nightly", retracted=True)
    assert (
        "> [!danger] Retracted: do not rely on this\n> Made up\n\n> Weekly." in page(vault, "weekly").content
    )
    assert "~~[[Weekly]]~~ (**retracted**)" in page(vault, "blog").content


@pytest.mark.parametrize(("key", "cause"), [("weekly", "is retracted"), ("absent", "nothing to export")])
def test_an_empty_export_is_refused(memory, vault, key, cause):
    memory.set("weekly", status="retracted")
    with pytest.raises(UserError, match=cause):
        memory.plan(vault, key)


@pytest.mark.parametrize("junk", [7, True, float("nan"), [1, "x"], "{", '{"note": [], "at": {}}'])
def test_mistyped_properties_do_no_harm(memory, vault, junk):
    names = "annotations contest_reason earlier_contest_reasons contested_at type ref aliases merged_from_ids"
    names += " occurred_at occurred_until temporal_precision reliability_reason status_cause ingested_at"
    for key in memory.stored:
        memory.set(key, status="contested", **dict.fromkeys(names.split(), junk))
    memory.export(vault)
    assert check_vault(vault) == []


def test_cycles_and_links_between_unusual_ends_do_no_harm(memory, vault):
    for route in (
        "forum CITES blog",
        "log CITES log",
        "depot CONTRADICTS log",
        "habit DERIVED_FROM habit",
        "log LIKES depot",
    ):
        memory.link(*route.split())
    memory.export(vault)
    assert "Linked to: [[Skerrow depot]]" in page(vault, "log").content
    assert check_vault(vault) == []


def test_a_source_with_very_many_claims_has_a_short_page(memory, vault):
    for number in range(600):
        memory.add(f"c{number}", "Fact", f"Reading {number}")
        memory.link(f"c{number}", "SOURCED_FROM", "log")
    (source,) = [item for item in memory.plan(vault).pages if item.page.title == "Backup log"]
    assert source.preview.count("[[") == 500
    assert "And 101 more." in source.preview


def test_the_demo_is_valid(vault):
    memory = demo()
    memory.export(vault)
    assert check_vault(vault) == []
    assert memory.export(vault).written == 0


def test_pages_do_not_depend_on_the_order_in_which_a_store_loads(vault):
    memory = demo()
    memory.export(vault)
    before = snapshot(vault)
    memory.stored, memory.links = dict(reversed(memory.stored.items())), memory.links[::-1]
    memory.export(vault)
    assert snapshot(vault) == before
