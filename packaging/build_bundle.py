"""Builds the self-contained Linux app and its archive under dist/, then installs and tries that archive."""

import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from installation import ROOT, install_wheel, run, try_out

from engramscope import __version__

RECIPE, WORK, DIST = ROOT / "packaging/bundle", ROOT / "build/bundle", ROOT / "dist"


def freeze() -> Path:
    # Nothing can be added to a bundle later, so it has the models extra.
    commands = install_wheel(WORK / "environment", "models", "bundle")
    options = ["--noconfirm", "--clean", "--log-level=WARN", f"--distpath={DIST}", f"--workpath={WORK}"]
    subprocess.run([commands / "pyinstaller", *options, RECIPE / "engramscope.spec"], check=True)
    return DIST / "engramscope"


def require_untested_parts(bundle: Path) -> None:
    """Without these the self-test would pass, but Neo4j would load slowly and no password be saved."""
    for pattern in ("neo4j/_rust.*.so", "keyring-*.dist-info/entry_points.txt"):
        if not any((bundle / "_internal").glob(pattern)):
            sys.exit(f"The bundle lacks {pattern}.")


def add_desktop_files(bundle: Path) -> None:
    shutil.copytree(RECIPE / "desktop", bundle / "desktop")
    shutil.copy(ROOT / "resources/icons/engramscope.svg", bundle / "desktop")
    shutil.copy(RECIPE / "install.sh", bundle)


def pack(bundle: Path) -> Path:
    archive = DIST / f"engramscope-{__version__}-linux-{platform.machine()}.tar.gz"
    anonymous = ["--owner=0", "--group=0", "--numeric-owner"]
    subprocess.run(["tar", "-czf", archive, *anonymous, "-C", bundle.parent, bundle.name], check=True)
    return archive


def try_archive(archive: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        run(home, "tar", "-xzf", archive)
        run(home, home / "engramscope/install.sh")
        try_out(home / ".local/bin/engramscope", home, with_models=True)


def main() -> None:
    print("Building the bundle; this takes a few minutes.", flush=True)
    bundle = freeze()
    require_untested_parts(bundle)
    shutil.copy(ROOT / "LICENSE", bundle)
    add_desktop_files(bundle)
    archive = pack(bundle)
    try_archive(archive)
    print(f"Built {archive.relative_to(ROOT)} ({archive.stat().st_size / 1e6:.0f} MB).")


if __name__ == "__main__":
    main()
