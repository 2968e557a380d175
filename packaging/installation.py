"""Installs engramscope as a user would, and tries an installed command far from the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from engramscope import __version__

ROOT = Path(__file__).resolve().parents[1]
_PATIENCE_SECONDS = 600


def install_wheel(folder: Path, *extras: str, borrow: bool = False) -> Path:
    """Builds the wheel and installs it in a new environment. Returns the folder of its commands.

    With `borrow`, the packages that it requires are linked from this environment, which is much quicker.
    """
    pip = [sys.executable, "-m", "pip", "--quiet"]
    with tempfile.TemporaryDirectory() as wheels:
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", wheels, str(ROOT)], check=True)
        (wheel,) = Path(wheels).iterdir()
        venv.create(folder, clear=True, symlinks=True)
        wanted = f"{wheel}[{','.join(extras)}]" if extras else str(wheel)
        options = ["--no-compile", "--constraint", str(ROOT / "packaging/requirements.lock")]
        if borrow:
            _link_required_packages(Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)})))
            # With an index, pip could replace a linked package, and so change this environment.
            options.append("--no-index")
        python = str(folder / "bin/python")
        subprocess.run([*pip, "--python", python, "install", *options, wanted], check=True)
    return folder / "bin"


def required_packages() -> set[str]:
    """Names the installed packages that engramscope needs without its extras, directly or not."""
    found, waiting = set[tuple[str, str]](), [("engramscope", "")]
    while waiting:
        name, extra = waiting.pop()
        for wanted in map(Requirement, metadata.requires(name) or ()):
            if not wanted.marker or wanted.marker.evaluate({"extra": extra}):
                new = {(canonicalize_name(wanted.name), each) for each in ("", *wanted.extras)} - found
                found |= new
                waiting += new
    return {name for name, _ in found}


def _link_required_packages(site: Path) -> None:
    ours = Path(sysconfig.get_path("purelib"))
    names = {file.parts[0] for package in required_packages() for file in metadata.files(package) or ()}
    for name in names - {"..", "__pycache__"}:
        (site / name).symlink_to(ours / name)


def try_out(command: Path, home: Path, *, with_models: bool) -> None:
    """Exits with a sentence unless the command does the main job."""
    version = run(home, command, "--version")
    _expect(version == f"engramscope {__version__}\n", "its version", version)

    steps = run(home, command, "--self-test")
    print(steps, end="", flush=True)
    _expect(steps.endswith("The self-test passed.\n"), "a passed self-test", steps)
    _expect(("is not installed" in steps) != with_models, "the models extra only where asked for", steps)

    # The code page and the French date need data that chardet and dateparser load only on demand.
    table = "source,claim,date\nCafé log,The ferry left at noon,13 février 2026\n"
    (home / "claims.csv").write_text(table, "cp1252")
    run(home, command, "import", "trial.engram", "claims.csv")
    listed = run(home, command, "list", "trial.engram", "--kind", "Fact", "--json")
    _expect("The ferry left at noon" in str(json.loads(listed)), "the imported claim", listed)


def run(home: Path, *words: str | Path) -> str:
    """With nothing of this shell's environment, so that nothing of the checkout can help."""
    done = subprocess.run(
        words,
        cwd=home,
        env={"HOME": str(home), "PATH": os.defpath},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        timeout=_PATIENCE_SECONDS,
    )
    _expect(done.returncode == 0, f"success from `{' '.join(map(str, words))}`", done.stdout)
    return done.stdout


def _expect(condition: bool, wanted: str, output: str) -> None:
    if not condition:
        sys.exit(f"Expected {wanted}, but got:\n{output}")
