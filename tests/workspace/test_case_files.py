import pytest

from engramscope.memory.errors import UserError
from engramscope.workspace.files.case_files import new_case_file


def test_a_name_that_cannot_be_replaced_is_explained_and_leaves_nothing_behind(tmp_path):
    folder = tmp_path / "cases"
    taken = folder / "taken.engram"
    taken.mkdir(parents=True)
    with pytest.raises(UserError, match="cannot be replaced"), new_case_file(taken):
        pass
    assert list(folder.iterdir()) == [taken]
