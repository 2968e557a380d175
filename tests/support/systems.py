"""What a test may not take for granted on every system."""

import sys
from contextlib import suppress

import pytest

IS_WINDOWS = sys.platform == "win32"

needs_modes = pytest.mark.skipif(IS_WINDOWS, reason="On Windows, a file has the permissions of its folder.")


def link(path, target):
    """Windows makes a symbolic link only for a privileged user, and Wine only pretends to."""
    with suppress(OSError):
        path.symlink_to(target, target.is_dir())
    if IS_WINDOWS and not path.is_symlink():
        pytest.skip("No symbolic link can be made here.")
    assert path.is_symlink()
