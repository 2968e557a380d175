import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_manual_names_the_packages_that_make_installs():
    script = (ROOT / "packaging/system-packages.sh").read_text("utf-8")
    manual = (ROOT / "docs/installing.md").read_text("utf-8").replace("\\\n", "")
    assert re.search("apt-get install (.*)", manual)[1].split() == re.search('QT="([^"]*)', script)[1].split()
