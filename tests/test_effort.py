from pathlib import Path

import pytest

from tests.support.effort import ON_THE_SERVER


@pytest.mark.parametrize("listed", ON_THE_SERVER)
def test_no_rename_takes_a_test_off_the_server_unnoticed(listed):
    assert (Path(__file__).parents[1] / listed).exists()
