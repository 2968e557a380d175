"""What release 0.1.0 stored opens whole."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from engramscope import api
from engramscope.profile.layouts import load_layout
from engramscope.profile.settings import editing_settings, load_settings
from tests.promises.command_surface import json_of, stand_ins

SAMPLES = Path(__file__).with_name("samples")
INPUTS = Path(__file__).parents[1] / "data" / "inputs"


def sample(name):
    return json.loads((SAMPLES / name).read_bytes())


def install(name, folder, as_name=None):
    path = Path(os.environ["ENGRAMSCOPE_HOME"], folder, as_name or name)
    path.parent.mkdir(exist_ok=True)
    return shutil.copy(SAMPLES / name, path)


def within(now, then):
    """`now` without the keys that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: within(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [within(*pair) for pair in zip(now, then, strict=True)]
    return now


def digest(workspace):
    return hashlib.sha256("\n".join(workspace.dump()).encode()).hexdigest()[:16]


def retract(case, key):
    assert json_of("correct", case, key, "retract", "--payload", '{"reason": "Wrong"}')["status"] == "applied"


@pytest.fixture
def case(tmp_path):
    return Path(shutil.copy(SAMPLES / "every-action.engram", tmp_path)).resolve()


def test_the_history_of_every_action_reads_as_it_did(case):
    then = sample("history.json")
    assert len({entry["action"] for entry in then} - {"batch", "undo", "redo"}) == 17
    assert within(json_of("history", case), then) == then


def test_the_corrected_graph_reads_as_it_did(case):
    nodes = {node["id"]: node for node in json_of("list", case)}
    assert {key: node["status"] for key, node in nodes.items() if node["status"] not in (None, "active")} == {
        "blog": "retracted",
        "weekly": "retracted",
        "lax": "dissolved",
        "tapes": "retracted",
        "power": "contested",
    }
    assert (nodes["weekly"]["text"], nodes["log"]["reliability"]) == ("Backups run weekly", "A")


def test_every_step_undoes_to_the_graph_before_it_and_redoes(case):
    *earlier, last = sample("dump-digests.json")
    with api.Workspace.open(case) as workspace:
        assert digest(workspace) == last
        for expected in reversed(earlier):
            assert workspace.commit(workspace.preview_undo()).verified
            assert digest(workspace) == expected
        assert list(workspace.dump()) == (SAMPLES / "before.jsonl").read_text("utf-8").splitlines()
        for expected in [*earlier[1:], last]:
            assert workspace.commit(workspace.preview_redo()).verified
            assert digest(workspace) == expected


def test_a_vault_is_refreshed_in_place_and_keeps_the_note(case, tmp_path):
    vault = shutil.copytree(SAMPLES / "vault", tmp_path / "vault")
    assert api.check_vault(vault) == []
    json_of("correct", case, "nightly", "contest", "--payload", '{"reason": "A night was missed"}')
    assert json_of("export", case, vault, "--id", "nightly", "--name", "Depot")["kept_files"] == []
    (page,) = vault.rglob("Backups run nightly*")
    text = page.read_text("utf-8")
    assert "A night was missed" in text
    assert text.endswith("My own note.\n")
    assert api.check_vault(vault) == []


def test_settings_are_read_and_survive_an_edit():
    path, then = install("settings.json", "config"), sample("settings.json")
    settings = load_settings()
    memory = settings.of("every-action.engram")
    assert (settings.theme, settings.model.name, settings.panes.widths) == ("dark", "tiny", [200, 800, 300])
    assert (settings.connections[0].connection.user, settings.connections[0].has_password) == ("ada", True)
    assert (memory.export_name, memory.cognee_dataset) == ("Depot", "notes")
    view = memory.saved_views["Tapes"]
    assert (view.filters.min_rating, view.camera) == (api.Rating.parse("B2"), (1, 2, 3))
    assert [each.name for each in (*view.filters.kinds, *view.filters.statuses)] == ["FACT", "CONTESTED"]
    # A key that is no longer understood would still be carried along, as an extra.
    parts = [settings, settings.panes, settings.model, *settings.recent, *settings.connections, view]
    assert not any(part.model_extra for part in parts)
    # The checkbox that this one remembered is gone.
    assert memory.model_extra == {"withhold": True}
    with editing_settings() as settings:
        settings.theme = "light"
    assert within(json.loads(path.read_bytes()), then) == then | {"theme": "light"}


def test_a_layout_is_found_with_its_positions_and_pins(case):
    install(next(SAMPLES.glob("layout-*.npz")).name, "data")
    with api.Workspace.open(case) as workspace:
        # Settings, layouts and ledgers are all filed under the address.
        assert workspace.store.address == str(case)
        graph = workspace.load().graph
    positions, pinned, _ = load_layout("every-action.engram", graph)
    placed = {
        key: positions[row].tolist() for key, row in graph.rows.items() if np.isfinite(positions[row, 0])
    }
    assert (placed, pinned) == ({"nightly": [1.5, -2], "log": [30, 40]}, {"log"})


def sync(case, cognee, *flags):
    where = ["--url", cognee.url, "--dataset", "notes", "--as", "depot"]
    result = json_of("cognee", "sync", case, *where, "--id", "nightly", "--id", "power", *flags)
    return {item["id"]: item["action"] for item in result["items"]}


@pytest.fixture
def dataset():
    with stand_ins("json") as (cognee, _):
        cognee.datasets["notes"] = {key: tuple(item) for key, item in sample("cognee-items.json").items()}
        yield cognee


def test_cognee_items_are_recognised_without_a_ledger(case, dataset):
    retract(case, "power")
    assert sync(case, dataset) == {"nightly": "keep", "power": "remove"}
    assert dataset.claims() == ["Backups run nightly"]


@pytest.mark.parametrize("can_list", [True, False])
def test_a_cognee_ledger_tells_what_a_server_will_not(case, dataset, can_list):
    dataset.can_list, dataset.can_read = can_list, False
    assert sync(case, dataset, "--dry-run") == {"nightly": "add", "power": "add"}
    name = hashlib.sha256(repr((str(case), dataset.url, "notes", "depot")).encode()).hexdigest()[:16]
    install("cognee-ledger.json", "data", f"cognee-{name}.json")
    assert sync(case, dataset, "--dry-run") == {"nightly": "keep", "power": "keep"}


@pytest.mark.parametrize("name", sample("imported-ids.json"))
def test_an_import_makes_the_same_ids(name, tmp_path):
    json_of("import", tmp_path / "new.engram", INPUTS / name)
    found = {node["id"]: node["text"] for node in json_of("list", tmp_path / "new.engram")}
    assert found == sample("imported-ids.json")[name]
