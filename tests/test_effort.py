from pathlib import Path

import pytest

from tests.support.effort import ON_BOTH_STORES


@pytest.mark.parametrize("listed", ON_BOTH_STORES)
def test_no_rename_takes_a_test_off_the_server_unnoticed(listed):
    name, _, test = listed.partition("::")
    path = Path(__file__).parents[1] / name
    assert path.exists()
    assert not test or f"def {test}" in path.read_text("utf-8")
