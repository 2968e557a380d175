"""Installs engramscope as a user would, and tries an installed command far from the checkout."""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from engramscope import __version__

ROOT = Path(__file__).resolve().parents[1]
_PATIENCE_SECONDS = 600


def install_wheel(folder: Path, *extras: str) -> Path:
    """Builds the wheel and installs it in a new environment. Returns the folder of its commands."""
    pip = [sys.executable, "-m", "pip", "--quiet"]
    with tempfile.TemporaryDirectory() as wheels:
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", wheels, str(ROOT)], check=True)
        (wheel,) = Path(wheels).iterdir()
        venv.create(folder, clear=True, symlinks=True)
        wanted = f"{wheel}[{','.join(extras)}]" if extras else str(wheel)
        locked = ["--constraint", str(ROOT / "packaging/requirements.lock")]
        python = str(folder / "bin/python")
        subprocess.run([*pip, "--python", python, "install", "--no-compile", *locked, wanted], check=True)
    return folder / "bin"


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
