"""A launch loads only what the first window needs."""

import json
import subprocess
import sys

LOADED_ON_FIRST_USE = """
    engramscope.engines.projection.store engramscope.llm engramscope.wiki asyncio chardet dateparser
    detect_secrets jinja2 markdown_it neo4j numba phonenumbers scipy.sparse stdnum yaml
""".split()  # noqa: SIM905


def test_the_window_is_imported_without_slow_packages_or_their_sources():
    script = (
        "import json, linecache, sys, engramscope.cli.main, engramscope.ui.shell.window;"
        "print(json.dumps([list(sys.modules), list(linecache.cache)]))"
    )
    modules, sources = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    assert [name for name in LOADED_ON_FIRST_USE if name in modules] == []
    assert [path for path in sources if "pyqtgraph" in path] == []
