"""What stays out of the bundle: what it does not use, and what only the GPL would allow in."""

import re
import sys
from collections.abc import Sequence
from pathlib import PurePath

from PyInstaller.depend.bindepend import get_imports

Entry = tuple[str, str, str]
"""PyInstaller's name in the bundle, source and kind."""

UNWANTED_MODULES = ["readline", "tkinter", "setuptools", "PySide6.QtNetwork", "pyqtgraph.examples"]
_WANTED_QT_PLUGINS = re.compile(
    r"platforms/libq(xcb|wayland|offscreen)|iconengines/|imageformats/libq(svg|jpeg)"
    r"|platforminputcontexts/lib(compose|ibus)|platformthemes/libqxdgdesktopportal"
    r"|wayland-decoration-client/|wayland-shell-integration/libxdg-shell"
)
_LGPL_QT_MODULES = {
    *("Core", "DBus", "Gui", "OpenGL", "OpenGLWidgets", "Svg", "SvgWidgets", "Test", "Widgets"),
    *("WaylandClient", "XcbQpa"),
}
_GPL_ONLY = re.compile(r"(lib)?(readline|gdbm|igraph)\b")


def trimmed(entries: Sequence[Entry]) -> list[Entry]:
    wanted = [entry for entry in entries if _is_wanted(entry[0])]
    needed = {
        PurePath(library).name
        for name, source, kind in wanted
        if kind in ("BINARY", "EXTENSION") and not _is_only_linked_to(name)
        for library, _ in get_imports(source)
    }
    kept = [
        entry for entry in wanted if not _is_only_linked_to(entry[0]) or PurePath(entry[0]).name in needed
    ]
    refuse_gpl([name for name, _, _ in kept])
    return kept


def refuse_gpl(names: Sequence[str]) -> None:
    for name in names:
        qt_module = re.search(r"libQt6(\w+)\.so", name)
        if qt_module and qt_module[1] not in _LGPL_QT_MODULES:
            sys.exit(f"{name} is not known to be under the LGPL; check, then list it or leave it out.")
        if any(map(_GPL_ONLY.match, PurePath(name).parts)):
            sys.exit(f"{name} is under the GPL; leave out whatever brings it in.")


def _is_wanted(name: str) -> bool:
    if name.startswith("PySide6/Qt/plugins/"):
        return bool(_WANTED_QT_PLUGINS.search(name))
    return not name.startswith("PySide6/Qt/translations/")


def _is_only_linked_to(name: str) -> bool:
    """A library of Qt's or the system's, which nothing opens by name."""
    return bool(re.fullmatch(r"(PySide6/Qt/lib/)?lib(?!python)[^/]+\.so[^/]*", name))
