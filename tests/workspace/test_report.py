"""The audit report and the claims table, through the command line."""

import csv
import io
from html.parser import HTMLParser

import numpy as np
import pytest

from engramscope.cli.main import main
from engramscope.importers.memory_server import ORIGIN
from engramscope.memory.secrets import masked
from engramscope.memory.times import now
from engramscope.workspace.enforcement import enforce
from engramscope.workspace.workspace import Workspace
from tests.support.correcting import do, undo
from tests.support.engines import ENGINES, opened
from tests.support.memories import DEMO
from tests.support.sketch import Sketch
from tests.wiki.memories import export
from tests.workspace.test_enforcement import agent_writes

HOSTILE = '=1+1 <script>alert(1)</script> <img src="x"> {{ 7 * 7 }} &amp; \x1b[2J'
SECRET = "The door code of the Quillon vault is 4711, and it has not changed since the spring audit."


class Page(HTMLParser):
    """What a browser would show, by the id of each second-level heading."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.parts, self._part = set(), [], {"": ""}, ""
        self.feed(path.read_text("utf-8"))
        self.parts = {name: " ".join(text.split()) for name, text in self.parts.items()}

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("href", "src")]
        if tag == "h2":
            self._part = dict(attributes)["id"]
        self.handle_data("" if tag == "bdi" else " ")

    def handle_data(self, data):
        self.parts[self._part] = self.parts.get(self._part, "") + data


def run(*words):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, words)))
    return stop.value.code


def report(memory, *flags):
    assert run("report", memory.target, memory.folder / "audit.html", *flags) == 0
    return Page(memory.folder / "audit.html")


def table(capsys, target, *flags):
    capsys.readouterr()
    assert run("list", target, "--format", "csv", *flags) == 0
    return capsys.readouterr().out


def rows(text):
    return {row["id"]: row for row in csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))}


@pytest.fixture
def corrected(memory):
    sketch = (
        Sketch().source("log", "B", citation="Log; part 1").source("chat", "D").entity("yard", name="Yard")
    )
    for key, text in (
        ("old", "The gate is red."),
        ("new", "The gate is blue now."),
        ("lie", "The moon is cheese."),
    ):
        sketch.claim(key, "log", content=text)
    for key, text in (("built", "The store was built in 2009."), ("rebuilt", "The store was built in 2014.")):
        sketch.claim(key, "log", content=text, column_status="checked").link(key, "CONCERNS", "yard")
    sketch.claim("odd", "log", "chat", content=HOSTILE).claim("rival", "chat").contradiction("rival", "odd")
    sketch.claim("secret", "chat", content=SECRET).derived("habit", "secret", "new", content=f"So: {SECRET}")
    workspace = sketch.into(memory)
    do(workspace, "retract", "lie", reason=HOSTILE)
    do(workspace, "supersede", "old", other_id="new", reason="Repainted")
    do(workspace, "retract", "secret", withhold=True, reason="Nobody should know 4711")
    do(workspace, "contest", "new", reason="A slip")
    undo(workspace)
    return memory


def test_the_report_answers_each_question_and_writes_nothing_to_the_memory(corrected):
    stored = corrected.dump(), corrected.journal_actions()
    parts = report(corrected).parts
    assert "Claims 8 5 – 1 2" in parts["memory"]
    assert "2 claims retracted, 1 claim superseded" in parts["found"]
    assert (
        "tester Supersede “The gate is red.” with “The gate is blue now.” Why: Repainted"
        in parts["corrections"]
    )
    assert "Contest “The gate is blue now.”, and withhold 1 text undone" in parts["corrections"]
    assert all(text in parts["open"] for text in ("Open disputes 1", "Claim rival", "built in 2014"))
    recalled = parts["recall"].partition("still returned by EngraMCP 1")[2]
    assert "The gate is red. superseded" in recalled
    assert "The moon is cheese." not in recalled
    assert "So: (withheld)" in recalled
    assert (corrected.dump(), corrected.journal_actions()) == stored


def test_the_report_opens_with_its_conclusion(corrected):
    opening = report(corrected).parts[""]
    assert "still open, and the first to look at is the one under “Open disputes”." in opening
    assert (
        "It holds 5 claims that stand, about 1 subject. So far, 2 claims have been judged wrong, and 1 "
        "replaced by newer ones. The agent can still recall 1 claim or conclusion that is wrong or outdated."
    ) in opening


@pytest.mark.parametrize(
    ("name", "text", "format_"),
    [
        ("MEMORY.md", "# Gate\n\n- Is red\n- Has a latch\n", "Markdown memory"),
        (
            "memory.jsonl",
            '{"type":"entity","name":"Gate","entityType":"x","observations":["Is red","Has a latch"]}\n',
            ORIGIN,
        ),
    ],
)
def test_a_memory_file_goes_by_its_format_and_is_read_for_what_it_still_holds(tmp_path, name, text, format_):
    file, case, page = tmp_path / name, tmp_path / "case.engram", tmp_path / "audit.html"
    file.write_text(text, "utf-8")

    def parts():
        assert run("report", case, page) == 0
        assert "EngraMCP" not in page.read_text("utf-8")
        return Page(page).parts

    assert run("import", case, file) == 0
    assert "No check has anything open on this memory. It holds 2 claims that stand" in parts()[""]
    with Workspace.open(case) as workspace:
        graph = workspace.load().graph
        do(workspace, "retract", next(key for key, row in graph.rows.items() if "Is red" in graph.text(row)))
    assert all(words in parts()["recall"] for words in (format_, "yet still in the file 1"))
    assert run("write-back", case, file) == 0
    assert "The agent can no longer recall any of those." in parts()[""]
    file.unlink()
    assert "The file could not be read" in parts()["recall"]


def test_merges_and_splits_count_while_they_stand_and_each_step_names_its_claims_in_full(memory):
    sketch = (
        Sketch().source("log").entity("sam", name="Sam").entity("al", name="Al").entity("alf", name="Alf")
    )
    texts = {key: f"{'The long preamble runs on. ' * 3}It ends in {key}." for key in "abcdefghi"}
    for key, text in texts.items():
        sketch.claim(key, "log", content=text).link(key, "CONCERNS", "sam")
    workspace = sketch.claim("short", "log", content="Rain is dry.").into(memory)
    do(workspace, "merge_claims", "c", merge_with=["a", "b"])
    do(workspace, "merge_entities", "al", merge_with="alf")
    do(workspace, "split_entity", "sam", split_into=["Sam A", "Sam B"])
    do(workspace, "supersede", "d", other_id="e")
    do(workspace, "dismiss_finding", "f", kind="repeat", other_ids=["g"])
    do(workspace, "retract", "short", withhold=True)
    do(workspace, "merge_claims", "h", merge_with=["i"])
    undo(workspace)
    parts = report(memory, "--include-withheld").parts
    counts = "2 repeated claims merged, 1 duplicate subject merged, 1 subject split"
    assert all(text in parts["found"] for text in (counts, "by words alone, which misses some"))
    for line in (
        f"kept {texts['c']} removed",
        f"superseded {texts['d']} in its place {texts['e']}",
        f"no problem {texts['f']} no problem {texts['g']}",
        "retracted, withheld Rain is dry.",
    ):
        assert line in parts["corrections"]
    assert counts in report(memory, "--since", "2999-01-01").parts["found"]


def test_a_merge_counts_when_enforce_made_it_and_when_its_survivor_is_split(case_file):
    workspace = Sketch().entity("al", name="Al").entity("alf", name="Alf").into(case_file)
    do(workspace, "merge_entities", "al", merge_with="alf")
    agent_writes(case_file, Sketch().entity("back", name="Alf", created_at=now().text))
    enforce(workspace)
    do(workspace, "split_entity", "al", split_into=["Al A", "Al B"])
    assert "2 duplicate subjects merged, 1 subject split" in report(case_file).parts["found"]


def test_text_stays_text_and_what_is_withheld_stays_out_unless_asked_for(corrected):
    page = report(corrected)
    assert page.tags.isdisjoint({"script", "img", "link"})
    assert all(address.startswith("#") for address in page.addresses)
    shown = HOSTILE.replace("\x1b", "\ufffd")
    assert (shown in page.parts["open"], f"Why: {shown}" in page.parts["corrections"]) == (True, True)
    source = (corrected.folder / "audit.html").read_text("utf-8")
    assert [word for word in ("Quillon", "4711", "door code") if word in source] == []
    assert masked(SECRET) in report(corrected, "--include-withheld").parts["corrections"]


def test_since_narrows_the_corrections_and_not_what_is_open(corrected):
    parts = report(corrected, "--since", "2999-01-01").parts
    assert "No correction has been made in this period. Not listed: 5 earlier" in parts["corrections"]
    assert "Open disputes 1" in parts["open"]
    assert "Repainted" in report(corrected, "--since", "2020-01-01").parts["corrections"]


@pytest.mark.parametrize("name", ["case.engram", "nowhere/audit.html"])
def test_a_report_does_not_replace_the_case_file_or_go_astray(case_file, capsys, name):
    case_file.fill(DEMO)
    stored = case_file.path.read_bytes()
    assert run("report", case_file.target, case_file.folder / name) == 1
    assert (capsys.readouterr().err.count("\n"), case_file.path.read_bytes()) == (1, stored)


@pytest.mark.parametrize("engine", ENGINES)
def test_each_engine_says_what_it_still_recalls_and_no_export_has_its_withheld_text(
    case_file, capsys, engine
):
    workspace = opened(case_file, engine)
    graph = workspace.rated.graph
    row = max(np.flatnonzero(graph.beliefs), key=lambda row: len(graph.text(row)))
    do(workspace, "retract", graph.key(row), withhold=True)
    page = report(case_file)
    assert workspace.engine.still_recalled in page.parts["recall"]
    assert ("may still say" in page.parts["recall"]) == bool(workspace.leftovers())
    assert "EngraMCP" not in str(page.parts)
    assert export(workspace, case_file.folder / "vault").written > 1
    assert export(workspace, case_file.folder / "vault").written == 0
    pages = [file.read_text("utf-8") for file in case_file.folder.rglob("*.md")]
    assert not any(
        graph.text(row)[:50] in text
        for text in (*page.parts.values(), *pages, table(capsys, case_file.target))
    )


def test_the_table_has_the_claims_as_they_stand(corrected, capsys):
    found = rows(table(capsys, corrected.target))
    assert sorted(found) == ["built", "lie", "new", "odd", "old", "rebuilt", "rival"]
    assert (found["lie"]["status"], found["old"]["superseded_by"]) == ("retracted", "new")
    assert (found["built"]["rating"], found["built"]["own_status"]) == ("B3", "checked")
    assert found["odd"]["claim"] == f"'{HOSTILE}"
    assert found["odd"]["sources"] == '["Log; part 1", "Source chat"]'
    assert rows(table(capsys, corrected.target, "--include-withheld"))["secret"]["claim"] == SECRET
    assert list(rows(table(capsys, corrected.target, "--search", "moon"))) == ["lie"]


def test_no_rating_changes_when_the_demos_table_is_imported(case_file, capsys):
    case_file.fill(DEMO)
    first = table(capsys, case_file.target)
    (case_file.folder / "claims.csv").write_text(first, "utf-8", newline="")
    assert run("import", case_file.folder / "again.engram", case_file.folder / "claims.csv") == 0
    before, after = rows(first), rows(table(capsys, case_file.folder / "again.engram"))
    assert {key: row["rating"] for key, row in after.items()} == {
        key: row["rating"] for key, row in before.items()
    }


def test_the_table_imports_again_as_it_was(corrected, capsys):
    first, again = table(capsys, corrected.target, "--include-withheld"), corrected.folder / "again.engram"
    (corrected.folder / "claims.csv").write_text(first, "utf-8", newline="")
    assert run("import", again, corrected.folder / "claims.csv") == 0
    assert rows(table(capsys, again, "--include-withheld")) == rows(first)
    assert "secret" not in rows(table(capsys, again))


def test_exports_quote_what_was_merely_retracted_and_nothing_of_a_withheld_claims_copy(case_file):
    sketch = (
        Sketch().entity("yard").claim("lie", content="The moon is cheese.").claim("secret", content=SECRET)
    )
    sketch.claim("copy", content="The vault opens with four-seven-one-one.")
    workspace = sketch.link("lie", "CONCERNS", "yard").link("secret", "CONCERNS", "yard").into(case_file)
    do(workspace, "retract", "lie")
    do(workspace, "annotate", "copy", note="Seen before")
    do(workspace, "annotate", "yard", note="They say the vault opens with four-seven-one-one.")
    do(workspace, "merge_claims", "secret", merge_with=["copy"])
    do(workspace, "retract", "secret", withhold=True)
    export(workspace, case_file.folder / "vault")
    pages = " ".join(file.read_text("utf-8") for file in (case_file.folder / "vault").rglob("*.md"))
    parts = report(case_file).parts
    for text in (pages, " ".join(parts.values())):
        assert "The moon is cheese." in text
        assert not any(word in text for word in ("four-seven", "4711"))
    assert "It has forgotten 2 claims." in parts["recall"]
