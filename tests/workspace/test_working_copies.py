"""A file that has changed never hides the corrections made in its copy."""

import shutil

import pytest

from engramscope.importers.reading import ReadOptions
from engramscope.profile.folders import data_folder
from engramscope.workspace.files.imports import import_files
from engramscope.workspace.files.working_copies import case_file_for, note_taken_in, title_of
from engramscope.workspace.workspace import Workspace
from tests.support.correcting import do, statuses
from tests.support.memories import DATA

ROW = "The queue keeps 7 days,Status page,B,2,fact,2026-05-01,Queue,c4,\n"


@pytest.fixture
def table(tmp_path):
    return shutil.copy(DATA / "inputs" / "claims.csv", tmp_path / "claims.csv")


@pytest.fixture(params=["this release", "release 0.1.0"])
def corrected(request, table):
    if request.param == "release 0.1.0":
        for file in (DATA / "release-0.1.0").glob("claims-*"):
            shutil.copy(file, data_folder())
    else:
        do(Workspace.open(case_file_for(table).path), "retract", "c2")
    (copy,) = data_folder().glob("claims-*.engram")
    return copy


def append(path):
    path.write_text(path.read_text("utf-8") + ROW, "utf-8")


def test_an_unchanged_file_opens_its_copy_under_its_own_name(table, corrected):
    found = case_file_for(table)
    assert (found.path, found.newer, title_of(corrected)) == (corrected, None, "claims.csv")


@pytest.mark.parametrize("change", ["grown", "edited", "moved", "other choices"])
def test_a_changed_file_leads_to_its_corrected_copy(table, corrected, change):
    options = ReadOptions(columns={"kind": ""}) if change == "other choices" else None
    if change == "edited":
        table.write_text(table.read_text("utf-8").replace("at nine", "at ten"), "utf-8")
    if change == "moved":
        (folder := table.parent / "elsewhere").mkdir()
        table = table.rename(folder / table.name)
    if change in ("grown", "moved"):
        append(table)
    found = case_file_for(table, options=options)
    assert (found.path, found.newer.path) == (corrected, table)
    import_files(corrected, [table], options=found.newer.options)
    note_taken_in(corrected, found.newer)
    assert statuses(Workspace.open(corrected)) == {"c2": "retracted"}
    for path in (table, corrected):
        assert (case_file_for(path).path, case_file_for(path).newer) == (corrected, None)


def test_a_fresh_copy_is_asked_for_once(table, corrected):
    append(table)
    fresh = case_file_for(table, fresh=True).path
    assert statuses(Workspace.open(fresh)) == {}
    assert (case_file_for(table).path, case_file_for(corrected).newer) == (fresh, None)


def test_another_file_of_the_same_name_is_offered_nothing(table, corrected):
    (folder := table.parent / "other").mkdir()
    (other := folder / table.name).write_text("id,claim\nc1,It rains\nc2,It snows")
    assert case_file_for(other).path != corrected


def test_a_copy_without_corrections_is_simply_made_again(table):
    first = case_file_for(table).path
    append(table)
    assert case_file_for(first).newer.path == table
    second = case_file_for(table)
    assert (second.path != first, second.newer) == (True, None)
