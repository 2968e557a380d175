import json

import pytest

from engramscope.cli.main import main
from engramscope.workspace import meaning
from tests.support.memories import DATA, DEMO


def printed(capsys, *words, status=0):
    with pytest.raises(SystemExit) as stop:
        main(list(words))
    out, err = capsys.readouterr()
    assert stop.value.code == status, err
    return err if status else json.loads(out) if "--json" in words else out


def test_three_spellings_are_one_repeat_and_their_rival_one_conflict(case_file, capsys):
    case_file.fill(DATA / "repeated-claims.csv")
    texts = {node["id"]: node["text"] for node in printed(capsys, "list", case_file.target, "--json")}
    repeat, conflict = printed(capsys, "scan", case_file.target, "--json")
    assert (repeat["kind"], len(repeat["ids"]), repeat["exact"]) == ("repeat", 3, True)
    assert {texts[key].split()[-1].rstrip(".") for key in conflict["ids"]} == {"PostgreSQL", "MySQL"}
    counts = {each["list"]: each["count"] for each in printed(capsys, "review", case_file.target, "--json")}
    assert (counts["repeats"], counts["conflicts"]) == (1, 1)


def test_a_filter_keeps_a_finding_if_any_of_its_claims_passes(case_file, capsys):
    case_file.fill(DEMO)
    text = printed(capsys, "scan", case_file.target, "--search", "2014")
    assert text.splitlines()[:3] == [
        "0.92  conflict: One says “2009” where the other says “2014”.",
        "      The cold store was built in 2009.  [claim-built]",
        "      The cold store was built in 2014.  [claim-built-later]",
    ]
    assert "1 finding." in text
    assert "no proof" in printed(capsys, "scan", case_file.target, "--search", "xyzzy")


@pytest.mark.parametrize("command", ["scan", "mcp"])
def test_without_the_extra_the_flag_says_how_to_install_it(case_file, capsys, monkeypatch, command):
    monkeypatch.setattr(meaning, "find_spec", lambda name: None)
    case_file.fill(DATA / "repeated-claims.csv")
    assert "[meaning]" in printed(capsys, command, case_file.target, "--meaning", status=1)


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_an_unchanged_memory_prints_the_same_again(case_file, capsys, form):
    case_file.fill(DEMO)
    first = printed(capsys, "scan", case_file.target, *form)
    assert "claim-resurfacing" in str(first)
    assert printed(capsys, "scan", case_file.target, *form) == first
