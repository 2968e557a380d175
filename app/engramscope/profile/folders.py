"""Makes the folders for the user's own files, which no other user of the computer may read."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from engramscope.atomic_files import PRIVATE_FOLDER, patiently
from engramscope.memory.errors import UserError

_FOLDERS = platformdirs.PlatformDirs("engramscope", appauthor=False)


def config_folder() -> Path:
    return _folder("config", _FOLDERS.user_config_path)


def data_folder() -> Path:
    return _folder("data", _FOLDERS.user_data_path)


def cache_folder() -> Path:
    return _folder("cache", _FOLDERS.user_cache_path)


def log_folder() -> Path:
    return _folder("log", _FOLDERS.user_log_path)


def delete(path: Path) -> None:
    try:
        patiently(path, lambda: path.unlink(missing_ok=True))
    except OSError as error:
        raise UserError(f"{path} cannot be deleted: {error.strerror}.") from None


def _folder(name: str, usual: Path) -> Path:
    home = os.environ.get("ENGRAMSCOPE_HOME")
    folder = Path(home, name) if home else usual
    try:
        folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"{folder} cannot be created ({error.strerror}); set ENGRAMSCOPE_HOME to a writable folder."
        ) from None
    # Earlier releases left it open to all. Some disks have no permissions to change.
    with suppress(OSError):
        if (mode := folder.stat().st_mode) & 0o077:
            folder.chmod(mode & PRIVATE_FOLDER)
    return folder
