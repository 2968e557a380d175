"""Where the program keeps the user's own files."""

import os
from pathlib import Path

import platformdirs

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


def _folder(name: str, usual: Path) -> Path:
    home = os.environ.get("ENGRAMSCOPE_HOME")
    folder = Path(home, name) if home else usual
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"{folder} cannot be created ({error.strerror}); set ENGRAMSCOPE_HOME to a writable folder."
        ) from None
    return folder


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one move, so that a crash leaves the old one or the new one."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        if partial.exists():
            partial.unlink()
