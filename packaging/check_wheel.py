"""Shows that the wheel is complete, even without the optional language models."""

import tempfile
from pathlib import Path

from installation import install_wheel, try_out

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        commands = install_wheel(Path(home, "environment"), borrow=True)
        try_out(commands / "engramscope", Path(home), with_models=False)
    print("The wheel works in an environment of its own.")
