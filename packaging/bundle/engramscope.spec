# PyInstaller's recipe. build_bundle.py runs it in an environment that holds the wheel and no test package.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

sys.path.insert(0, SPECPATH)
from notices import write_notices
from trimming import UNWANTED_MODULES, trimmed

# These import a check, a language, a detector or a region by its name.
BY_NAME = ("engramscope", "dateparser.data", "detect_secrets.plugins", "phonenumbers.data")

found = Analysis(
    ["entry.py"],
    hiddenimports=[*(name for package in BY_NAME for name in collect_submodules(package)), "neo4j._rust"],
    datas=[*collect_data_files("engramscope"), *collect_data_files("stdnum", includes=["iban.dat"])],
    excludes=UNWANTED_MODULES,
    # numba caches a kernel only beside a source file, and detect-secrets lists its detectors' files.
    # The LGPL has Qt's bindings and python-stdnum stay replaceable.
    module_collection_mode={
        "engramscope": "pyz+py",
        **dict.fromkeys(["detect_secrets", "PySide6", "shiboken6", "stdnum"], "py"),
    },
)
files = trimmed(found.binaries + found.datas)
program = EXE(PYZ(found.pure), found.scripts, exclude_binaries=True, name="engramscope")
folder = COLLECT(program, files, name="engramscope")
write_notices([*files, *found.pure, *found.scripts], Path(folder.name))
