#!/bin/sh
# Makes .venv from the locked versions, with the project installed in place.
set -eu
python=$1

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "engramscope needs Python 3.11 or newer; name one, as in: make run PYTHON=python3.12" >&2
    exit 1
fi
"$python" -c 'import ensurepip' 2>/dev/null || sh packaging/system-packages.sh venv
[ -x .venv/bin/pip ] || "$python" -m venv .venv
echo "Installing the Python packages into .venv; this takes a few minutes the first time."
.venv/bin/pip install --quiet --requirement packaging/requirements.lock
.venv/bin/pip install --quiet --no-deps --editable .
