# PyInstaller's recipe. build_bundle.py runs it in an environment that holds the wheel and no test package.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

sys.path.insert(0, SPECPATH)
from notices import write_notices
from trimming import UNWANTED_MODULES, trimmed

found = Analysis(
    ["entry.py"],
    # dateparser imports each language's module by its name.
    hiddenimports=[*collect_submodules("engramscope"), *collect_submodules("dateparser.data"), "neo4j._rust"],
    datas=collect_data_files("engramscope"),
    excludes=UNWANTED_MODULES,
    # numba caches a kernel only beside a source file, and the LGPL has Qt's bindings stay replaceable.
    module_collection_mode={"engramscope": "pyz+py", "PySide6": "py", "shiboken6": "py"},
)
files = trimmed(found.binaries + found.datas)
program = EXE(PYZ(found.pure), found.scripts, exclude_binaries=True, name="engramscope")
folder = COLLECT(program, files, name="engramscope")
write_notices([*files, *found.pure, *found.scripts], Path(folder.name))
