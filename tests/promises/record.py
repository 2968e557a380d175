"""Writes the surface and the samples of the engramscope that is on the path. See README.md."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from engramscope.workspace.profile import layouts, settings

from engramscope import api
from engramscope.memory.vocabulary import Kind, Status
from tests.promises.command_surface import json_of, mcp_tools, outputs, stand_ins, usage
from tests.promises.python_surface import python_surface

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
NODES = [
    ("log", ["Source"], {"reliability": "B", "citation": "Backup log"}),
    ("blog", ["Source"], {"reliability": "D", "citation": "Vendor blog"}),
    ("nightly", ["Fact"], {"content": "Backups run nightly", "status": "active"}),
    ("weekly", ["Fact"], {"content": "Backups run weekly", "status": "active"}),
    ("tapes", ["Fact"], {"content": "Zürich holds 300 tapes", "status": "active"}),
    (
        "lax",
        ["Derived", "Pattern"],
        {"content": "The depot is lax", "status": "active", "derivation_depth": 1},
    ),
    ("ada", ["Agent"], {"name": "Ada Byron", "type": "person"}),
    ("byron", ["Agent"], {"name": "A. Byron", "type": "person"}),
    ("team", ["Agent"], {"name": "Ann and Bo", "type": "person"}),
    ("adam", ["Agent"], {"name": "Adam Byron", "type": "person"}),
]
LINKS = [
    ("nightly", "SOURCED_FROM", "log"),
    ("tapes", "SOURCED_FROM", "log"),
    ("weekly", "SOURCED_FROM", "blog"),
    ("lax", "DERIVED_FROM", "weekly"),
    ("tapes", "CONCERNS", "byron"),
    ("nightly", "CONCERNS", "team"),
    ("ada", "POSSIBLY_SAME_AS", "adam"),
]
STEPS = [
    [("weekly", "contest", {})],
    [("weekly", "reinstate", {})],
    [("nightly", "annotate", {"note": "Seen in the log"})],
    [("log", "rate_source", {"reliability": "A"})],
    [("weekly", "mark_contradiction", {"other_id": "nightly"})],
    [
        (
            "nightly",
            "resolve_contradiction",
            {"other_id": "weekly", "outcome": "target_wins", "loser": "contest"},
        )
    ],
    [("blog", "add_citation", {"other_id": "log", "citation": "p. 4"})],
    [("blog", "retract", {"withhold": True})],
    [("ada", "merge_entities", {"merge_with": "byron"})],
    [("team", "split_entity", {"split_into": ["Ann", "Bo"]})],
    [("ada", "dismiss_duplicate", {"other_id": "adam"})],
    [("tapes", "reclassify", {"new_type": "Event", "occurred_at": "2026-03-14T09:00:00Z"})],
    [("power", "add_claim", {"content": "The power failed", "confidence_hint": "C"})],
    [("tapes", "replace", {"content": "Zürich holds 400 tapes"})],
    [("power", "add_source", {"source": {"type": "ticket", "ref": "T-7"}, "confidence_hint": "B"})],
    [("depot", "add_entity", {"name": "The depot", "entity_type": "organization"})],
    [("power", "add_link", {"other_id": "depot", "type": "CONCERNS"})],
    [("power", "contest", {}), ("depot", "annotate", {"note": "On the island"})],
]


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")


def record_surface(out):
    python = python_surface(Path("planned"))
    owners = [
        f"{json.dumps(owner)}: {{\n"
        + ",\n".join(f" {json.dumps(name)}: {json.dumps(each)}" for name, each in sorted(members.items()))
        + "\n}"
        for owner, members in sorted(python.items())
    ]
    out.mkdir(parents=True)
    (out / "python.json").write_text("{\n" + ",\n".join(owners) + "\n}\n")
    for name, facts in (("usage", usage()), ("outputs", outputs(Path.cwd())), ("mcp", mcp_tools())):
        lines = [f"{json.dumps(key)}: {json.dumps(each)}" for key, each in facts.items()]
        (out / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def digest(workspace):
    return hashlib.sha256("\n".join(workspace.dump()).encode()).hexdigest()[:16]


def record_case_file(out, case):
    born = {"created_at": "2026-03-01T09:00:00Z"}
    records = [
        {"type": "node", "id": key, "labels": ["Memory", *labels], "properties": {"id": key, **born, **more}}
        for key, labels, more in NODES
    ] + [
        {
            "type": "relationship",
            "label": label,
            "start": {"id": start},
            "end": {"id": end},
            "properties": born,
        }
        for start, label, end in LINKS
    ]
    Path("graph.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    api.import_files(case, [Path("graph.jsonl")])
    with api.Workspace.open(case) as workspace:
        (out / "before.jsonl").write_text("".join(f"{line}\n" for line in workspace.dump()), "utf-8")
        dumps = [digest(workspace)]
        for step in STEPS:
            requests = [
                api.CorrectionRequest(target_id=key, action=action, payload={"reason": "Checked", **payload})
                for key, action, payload in step
            ]
            results = workspace.correct(requests)
            assert {each.status for each in results} == {"applied"}, results
            dumps.append(digest(workspace))
        workspace.commit(workspace.preview_undo(reason="Too soon"))
        workspace.commit(workspace.preview_redo())
    write(out / "dump-digests.json", dumps)
    history = ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in json_of("history", case))
    (out / "history.json").write_text(f"[\n{history}\n]\n", "utf-8")
    shutil.copy(case, out)


def record_profile(out, case):
    filters = api.Filters(
        search="tapes",
        kinds={Kind.FACT},
        statuses={Status.CONTESTED},
        min_rating=api.Rating.parse("B2"),
        ratings={api.Rating.parse("A1")},
        agent="scout",
        source="log",
        run="run-1",
        since=1.0,
        until=2.0,
        time="occurred",
    )
    view = settings.View(
        filters=filters, focus=["ada"], hidden=["blog"], selection=["log"], camera=(1, 2, 3), colour_by="kind"
    )
    server = {"target": "neo4j+s://db.example", "user": "ada", "database": "ops", "ca_file": "ca.pem"}
    with settings.editing_settings() as kept:
        kept.theme, kept.window = "dark", "AdnQyw=="
        kept.panes = settings.Panes(widths=[200, 800, 300], view="Table", list_tab="History", shown=[])
        kept.left_open = settings.Recent(target="every-action.engram", read_only=True)
        kept.recent = [kept.left_open, settings.Recent(**server)]
        kept.connections = [settings.SavedConnection(**server, has_password=True)]
        kept.model = settings.ModelChoice(
            provider="openai", name="tiny", address="https://model.example/v1", max_context=4096
        )
        kept.memories["every-action.engram"] = settings.MemorySettings(
            withhold=True,
            vault="vault",
            export_name="Depot",
            lang="de",
            cognee_url="https://cognee.example",
            cognee_dataset="notes",
            cognee_publisher="depot",
            last_visit=1775000000.0,
            last_view=view,
            saved_views={"Tapes": view},
        )
    home = Path(os.environ["ENGRAMSCOPE_HOME"])
    shutil.copy(home / "config" / "settings.json", out)
    with api.Workspace.open(case) as workspace:
        graph = workspace.load().graph
    positions = np.full((len(graph), 2), np.nan, np.float32)
    positions[[graph.rows["nightly"], graph.rows["log"]]] = [[1.5, -2], [30, 40]]
    layouts.save_layout("every-action.engram", graph, layouts.Layout(positions, frozenset({"log"})))
    shutil.copy(next(home.glob("data/layout-*.npz")), out)


def record_exports(out, case):
    Path("notes").mkdir()
    json_of("export", case, "notes", "--id", "nightly", "--name", "Depot")
    with next(Path("notes").rglob("Backups run nightly.md")).open("a") as page:
        page.write("\nMy own note.\n")
    shutil.copytree("notes", out / "vault")
    with stand_ins("json") as (cognee, _):
        where = ["--url", cognee.url, "--dataset", "notes", "--as", "depot"]
        for _ in range(2):
            json_of("cognee", "sync", case, *where, "--id", "nightly", "--id", "power")
        write(out / "cognee-items.json", cognee.datasets["notes"])
    shutil.copy(
        next(Path(os.environ["ENGRAMSCOPE_HOME"]).glob("data/cognee-*.json")), out / "cognee-ledger.json"
    )


def record_ids(out):
    ids = {}
    for file in sorted(INPUTS.iterdir()):
        json_of("import", f"{file.name}.engram", file)
        ids[file.name] = {node["id"]: node["text"] for node in json_of("list", f"{file.name}.engram")}
    write(out / "imported-ids.json", ids)


if __name__ == "__main__":
    destination = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ |= {
            "ENGRAMSCOPE_AUTHOR": "tester",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
        }
        os.environ["ENGRAMSCOPE_HOME"] = f"{scratch}/first"
        record_surface(destination / "surface")
        os.environ["ENGRAMSCOPE_HOME"] = f"{scratch}/second"
        samples, case_file = destination / "samples", Path("every-action.engram")
        samples.mkdir()
        record_case_file(samples, case_file)
        record_profile(samples, case_file)
        record_exports(samples, case_file)
        record_ids(samples)
