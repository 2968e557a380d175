#!/bin/bash
# Builds the wheel, and runs its self-test and the tests on the Windows Python in the folder that is named.
# Further arguments go to pytest.
set -euo pipefail
folder=$1
shift
. packaging/wine-environment.sh

# The Windows Python starts only if its standard streams are pipes or a terminal.
windows_python() {
    true | wine python.exe "$@" 2>&1 | cat
}

trap 'wineserver --kill || true' EXIT
rm -rf "$folder/wheel"
.venv/bin/pip wheel --quiet --no-deps --wheel-dir "$folder/wheel" .
windows_python -m pip install --quiet --no-index --no-deps --force-reinstall "Z:$(echo "$folder"/wheel/*.whl)"
windows_python -m engramscope --self-test
# The Neo4j test server is started through Linux's Java, which a Windows program cannot supervise.
windows_python -m pytest -p tests.support.wine --numprocesses 2 -m "not server" "$@"
