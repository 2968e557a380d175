"""Traces every file in the bundle to its owner, and ships that owner's licence."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

_HERE = Path(__file__).resolve().parent
# For wheels that lack their licence text, or hold more than it covers.
_SUPPLEMENTS = _HERE / "licences"
_SHARED_SUPPLEMENTS = {"shiboken6": "pyside6-essentials"}
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|legal code|\.dist-info/sboms/", re.IGNORECASE)
_COMMON_LICENCE = re.compile(r"/usr/share/common-licenses/[\w.+-]*\w")
_PREFACE = """\
engramscope is under the Apache License 2.0; see LICENSE. This bundle also holds the works below, unchanged.
Each one's licence and copyright notices are in the folder of its name under licences/.

Qt and Qt for Python are used under the GNU LGPL, version 3. licences/pyside6-essentials/NOTICE.txt says how
to replace them and where their source is. Every other shared library in _internal can be replaced likewise.
python-stdnum is used under the GNU LGPL, version 2.1; its source files, in _internal/stdnum, can be edited.
The source of a system package is what `apt-get source NAME=VERSION` fetches on {system}.
"""


class Component(NamedTuple):
    kind: str
    name: str
    version: str
    texts: tuple[tuple[str, Path], ...]
    """Each licence file's name in the bundle, and where it is now."""


def write_notices(entries: Iterable[tuple[str, str | None, str]], bundle: Path) -> None:
    # A namespace package has no file, and base_library.zip is made from Python's own modules.
    sources = {
        Path(source)
        for name, source, kind in entries
        if source and source != "-" and kind != "SYMLINK" and name != "base_library.zip"
    }
    owners = {_owner(source) for source in sources if not source.is_relative_to(_HERE)}
    components = sorted(owner for owner in owners if owner.name != "engramscope")
    if bare := [component.name for component in components if not component.texts]:
        sys.exit(f"There is no licence text for {', '.join(bare)}; add each under {_SUPPLEMENTS}.")
    lines = [_PREFACE.format(system=platform.freedesktop_os_release()["PRETTY_NAME"])]
    for component in components:
        lines.append(f"{component.kind:<16}{component.name} {component.version}")
        for name, text in component.texts:
            copy = bundle / "licences" / component.name / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, copy)
    (bundle / "THIRD-PARTY-NOTICES.txt").write_text("\n".join(lines) + "\n", "utf-8")


def _owner(source: Path) -> Component:
    if owner := _python_packages().get(source.resolve()):
        return owner
    library = Path(sysconfig.get_path("stdlib"))
    is_standard = source.is_relative_to(library) and "site-packages" not in source.parts
    if is_standard or source.name.startswith("libpython"):
        text = library / "LICENSE.txt"
        return Component("Python", "python", platform.python_version(), ((text.name, text),))
    return _system_package(source)


@cache
def _python_packages() -> dict[Path, Component]:
    owners: dict[Path, Component] = {}
    for distribution in metadata.distributions():
        name = re.sub(r"[-_.]+", "-", distribution.name).lower()
        files = {str(file): Path(file.locate()).resolve() for file in distribution.files or ()}
        texts = [
            (re.sub(r".*\.dist-info/(licenses/)?", "", file), path)
            for file, path in files.items()
            if _LICENCE_FILE.search(file) and path.suffix not in (".py", ".pyc")
        ]
        texts += [
            (path.name, path) for path in (_SUPPLEMENTS / _SHARED_SUPPLEMENTS.get(name, name)).glob("*")
        ]
        # A bill of materials lists the crates in an extension, but is no licence itself.
        is_licensed = any(not file.startswith("sboms/") for file, _ in texts)
        owner = Component("Python package", name, distribution.version, tuple(texts) if is_licensed else ())
        owners |= dict.fromkeys(files.values(), owner)
    return owners


def _system_package(source: Path) -> Component:
    real = str(source.resolve())
    # dpkg may know the file by its path from before /lib became a link to /usr/lib.
    found = _dpkg("--search", real) or _dpkg("--search", real.removeprefix("/usr"))
    if not found:
        sys.exit(f"{source} belongs to no Python or Debian package, so its licence is unknown.")
    package = found.splitlines()[-1].split(": ")[0]
    name, version = _dpkg("--show", "--showformat", "${Package} ${source:Version}", package).split()
    notice = Path("/usr/share/doc", name, "copyright")
    texts = []
    if notice.is_file():
        cited = map(Path, sorted(set(_COMMON_LICENCE.findall(notice.read_text("utf-8", "replace")))))
        texts = [notice, *filter(Path.is_file, cited)]
    return Component("System package", name, version, tuple((text.name, text) for text in texts))


def _dpkg(*words: str) -> str:
    if not shutil.which("dpkg-query"):
        sys.exit("The licences of system libraries come from dpkg; build the bundle on Debian or Ubuntu.")
    return subprocess.run(["dpkg-query", *words], capture_output=True, encoding="utf-8").stdout
