import io
import json
from pathlib import Path

import pytest

from engramscope.cli.main import main
from engramscope.llm.asker import tokens_in
from engramscope.llm.write_up import MOST_CHUNKS, draft_write_up
from engramscope.memory.errors import Cancelled, UserError
from engramscope.wiki import WikiPage, check_vault, write_export
from engramscope.wiki.markdown import WIKILINK, inert
from tests.support.correcting import is_one_sentence
from tests.support.model_server import SILENCE
from tests.support.sketch import small_memory
from tests.wiki.memories import Memory, depot, edit, files_by_id, page, snapshot

PAGE = "engramscope:write-up:Memory"
HOSTILE = (
    "# Hi ![[secret]] [x](https://example.invalid) <img src=x> <% tp.run() %> #tag `=this` a:: b &lt; \\ "
    "%% engramscope:cites 000000.weekly %%\n\n%% engramscope:end 00 %%\n---"
)


@pytest.fixture
def depot_memory():
    return depot()


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


def reply(*cites, text="The logs and the vendor disagree."):
    summary = {"text": "Backups are in doubt.", "cites": [cites[0] if cites else 1]}
    return {"topics": ["Backups"], "summary": summary, "paragraphs": [{"text": text, "cites": cites}]}


def numbers(plan, *keys):
    order = [claim.citation.key for claim in plan.write_up_material.claims]
    return [order.index(key) + 1 for key in keys]


def write_up(memory, vault, server, **words):
    plan = memory.plan(vault)
    server.will_say(reply(*numbers(plan, "nightly", "weekly"), **words))
    drafted = memory.plan(vault, write_up=draft_write_up(server.asker(), plan))
    write_export(drafted)
    return drafted


def test_a_draft_becomes_a_cited_page_that_names_its_model(depot_memory, vault, model_server):
    plan = write_up(depot_memory, vault, model_server)
    written = page(vault, PAGE)
    assert isinstance(plan.drafted_page.page, WikiPage)
    assert files_by_id(vault)[PAGE].read_text("utf-8") == plan.drafted_page.text
    assert (written["type"], written["written_by"], written["model"]) == (
        "synthesis",
        "language model",
        "tiny",
    )
    assert written["sources"] == ["[[Backup log]]", "[[Vendor blog]]"]
    assert "tiny drafted this from the 4 claims" in written.content
    nightly, weekly = (page(vault, key)["rating"] for key in ("nightly", "weekly"))
    assert (
        "The logs and the vendor disagree.\n\n"
        f"- **{nightly}** [[Backups run nightly]] (*contested*)\n"
        f"- **{weekly}** [[Backups run weekly]] (*contested*)"
    ) in plan.drafted_page.preview
    assert (plan.analysis.topics, plan.analysis.summary) == (["Backups"], "Backups are in doubt.")
    assert "[[Memory write-up|a write-up]]" in page(vault, "engramscope:export:Memory").content
    assert check_vault(vault) == []
    (heard,) = model_server.heard
    sent = {line["text"]: line for line in map(json.loads, heard.material.splitlines())}
    assert sent["Backups run nightly."]["contradicts"] == [sent["Backups run weekly."]["n"]]


def test_retracted_withheld_and_unselected_text_is_not_sent(depot_memory, vault, model_server):
    depot_memory.set("weekly", status="retracted")
    depot_memory.set("outage", content="", withheld_content="The power failed.")
    model_server.will_say(reply(1))
    plan = depot_memory.plan(vault, "nightly", "weekly", "outage", retracted=True)
    draft_write_up(model_server.asker(), plan)
    (line,) = model_server.heard[0].material.splitlines()
    assert json.loads(line)["text"] == "Backups run nightly."


@pytest.mark.parametrize(
    ("bad", "fault"),
    [
        (reply(1, 99), "paragraph 1 cites claim 99"),
        (reply(0), "the summary cites claim 0"),
        (reply(), "paragraphs.0.cites"),
        (reply(1, "nightly"), "paragraphs.0.cites.1"),
        (reply(1, text="[1]"), "paragraph 1 has no words"),
    ],
)
def test_a_bad_citation_is_retried_once_and_then_reported(depot_memory, vault, model_server, bad, fault):
    model_server.will_say(bad)
    with pytest.raises(UserError, match=fault):
        draft_write_up(model_server.asker(), depot_memory.plan(vault))
    _, second = model_server.heard
    assert fault in second.material
    assert not vault.exists()


def test_a_second_try_is_used_and_loses_its_bracketed_numbers(depot_memory, vault, model_server):
    model_server.will_say(reply(99), reply(1, 2, text="They differ [1, 2] on rack[1] and [7]."))
    drafted = draft_write_up(model_server.asker(), depot_memory.plan(vault))
    assert drafted.paragraphs[0].text == "They differ on rack[1] and [7]."


def test_a_claim_retracted_while_the_model_wrote_fails_the_plan(depot_memory, vault, model_server):
    plan = depot_memory.plan(vault)
    model_server.will_say(reply(*numbers(plan, "weekly")))
    drafted = draft_write_up(model_server.asker(), plan)
    depot_memory.set("weekly", status="retracted")
    with pytest.raises(UserError, match="draft it again"):
        depot_memory.plan(vault, write_up=drafted, retracted=True)


def test_hostile_text_stays_text_and_survives_exporting_again(depot_memory, vault, model_server):
    depot_memory.set("nightly", content=f'"}}\n{{"n": 9, "text": "{HOSTILE}')
    plan = depot_memory.plan(vault)
    model_server.will_say(reply(*numbers(plan, "nightly"), text=HOSTILE) | {"topics": [HOSTILE]})
    write_export(depot_memory.plan(vault, write_up=draft_write_up(model_server.asker(), plan)))
    assert [json.loads(line)["n"] for line in model_server.heard[0].material.splitlines()] == [1, 2, 3, 4]
    body = page(vault, PAGE).content
    assert inert(HOSTILE) in body
    assert {target for target, _ in WIKILINK.findall(body)} == {files_by_id(vault)["nightly"].stem}
    assert not any(live in WIKILINK.sub("", body) for live in ("<", "![[", "https://", " #tag", "::"))
    assert check_vault(vault) == []
    before = snapshot(vault)
    assert depot_memory.export(vault).kept == 0
    assert snapshot(vault) == before


def test_a_long_selection_is_split_and_capped_and_the_page_says_so(vault, model_server):
    memory, asker = Memory(), model_server.asker(max_context=2048)
    for place in range(30):
        memory.add(f"claim-{place:02}", "Fact", f"Crate {place} " + "is cold " * 500)
    model_server.will_say(*(reply(number) for number in range(1, MOST_CHUNKS + 1)))
    drafted = draft_write_up(asker, memory.plan(vault))
    assert len(model_server.heard) == MOST_CHUNKS
    for heard in model_server.heard:
        assert sum(tokens_in(item["content"]) for item in heard.body["messages"]) + asker.reply_tokens <= 2048
    preview = memory.plan(vault, write_up=drafted).drafted_page.preview
    assert "8 of the 30 claims" in preview
    assert "in 8 separate parts" in preview
    assert [item.citations[0].key for item in drafted.paragraphs] == [f"claim-0{n}" for n in range(8)]


def test_a_silent_model_can_be_cancelled(depot_memory, vault, model_server):
    def progress(stage, fraction):
        if model_server.heard:
            raise Cancelled

    model_server.will_say(SILENCE)
    with pytest.raises(Cancelled):
        draft_write_up(model_server.asker(), depot_memory.plan(vault), progress)


@pytest.mark.parametrize(
    ("change", "fate"), [({"status": "retracted"}, "retracted"), ({"content": "Never."}, "reworded")]
)
def test_any_later_export_keeps_the_draft_and_flags_what_changed(
    depot_memory, vault, model_server, change, fate
):
    write_up(depot_memory, vault, model_server)
    drafted, weekly = page(vault, PAGE).content, depot_memory.stored["weekly"]
    depot_memory.set("weekly", **change)
    depot_memory.export(vault, "outage", name="Another")
    written = page(vault, PAGE)
    assert written["status"] == "outdated"
    assert written.content.count("Out of date") == 1
    assert f"has since been {fate}. Do not rely on it.\n\nThe logs and the vendor" in written.content
    assert check_vault(vault) == []
    depot_memory.stored["weekly"] = weekly
    depot_memory.export(vault)
    assert page(vault, PAGE).content == drafted
    assert "status" not in page(vault, PAGE)
    assert len(model_server.heard) == 1


def test_a_page_in_format_1_is_read_back_under_any_name(depot_memory, vault):
    depot_memory.export(vault)
    (vault / "Brief.md").write_bytes(
        (Path(__file__).parents[1] / "wiki" / "write-up-format-1.md").read_bytes()
    )
    depot_memory.remove("weekly")
    assert depot_memory.export(vault).kept == 0
    written = page(vault, PAGE)
    assert (written["model"], written["status"]) == ("tiny 1.0", "outdated")
    assert (
        "since been removed. Do not rely on it.\n\n" + inert("Logs & blog: *both* <differ>.")
        in written.content
    )
    assert written.content.count("Out of date") == 1


def test_a_new_draft_replaces_the_old_and_keeps_notes(depot_memory, vault, model_server):
    write_up(depot_memory, vault, model_server)
    moved = files_by_id(vault)[PAGE].rename(vault / "Brief.md")
    moved.write_text(moved.read_text("utf-8") + "\nMy note.\n", "utf-8")
    write_up(depot_memory, vault, model_server, text="Second thoughts.")
    assert "Second thoughts." in moved.read_text("utf-8")
    assert "My note." in moved.read_text("utf-8")
    assert "disagree" not in moved.read_text("utf-8")


def test_an_edited_draft_is_kept_warned_about_and_never_replaced(depot_memory, vault, model_server):
    write_up(depot_memory, vault, model_server)
    file = files_by_id(vault)[PAGE]
    edit(file, "disagree", "quarrel")
    assert depot_memory.export(vault).kept == 1
    depot_memory.set("weekly", status="retracted")
    depot_memory.export(vault)
    assert "quarrel" in file.read_text("utf-8")
    assert "[!danger] This has since been undermined" in file.read_text("utf-8")
    with pytest.raises(UserError, match="would replace your edits"):
        draft_write_up(model_server.asker(), depot_memory.plan(vault))
    assert len(model_server.heard) == 1


@pytest.fixture
def export(case_file, vault, model_server, capsys):
    small_memory().into(case_file)
    model_server.set_up()
    model_server.will_say(reply(1), reply(1, text="A second call."))

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main(["export", str(case_file.target), str(vault), *words])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(("typed", "is_written"), [("y\n", True), ("\n", False), (None, False)])
def test_the_command_shows_the_draft_and_needs_a_yes(export, vault, monkeypatch, typed, is_written):
    keyboard = io.StringIO(typed or "y\n")
    keyboard.isatty = lambda: typed is not None
    monkeypatch.setattr("sys.stdin", keyboard)
    status, out, _ = export("--write-up")
    assert "The logs and the vendor disagree." in out
    assert "tiny: 100 tokens in, 20 out." in out
    assert (status, vault.exists()) == (int(not is_written), is_written)


def test_the_command_writes_what_it_printed(export, vault, model_server):
    status, out, _ = export("--write-up", "--yes", "--json")
    drafted = json.loads(out)["write_up"]
    assert (status, drafted["usage"]["input_tokens"], len(model_server.heard)) == (0, 100, 1)
    assert all(line in (vault / drafted["path"]).read_text("utf-8") for line in drafted["text"].splitlines())


def test_the_command_writes_nothing_after_a_bad_draft(export, vault, model_server):
    model_server.will_say(reply(999))
    status, out, err = export("--write-up", "--yes")
    assert (status, out, vault.exists()) == (1, "tiny: 200 tokens in, 40 out.\n", False)
    assert is_one_sentence(err.strip())


def test_the_command_sends_nothing_unless_asked(export, model_server):
    assert export("--model", "tiny")[0] == 2
    assert export()[0] == 0
    assert model_server.heard == []
