#!/bin/sh
# Installs Wine's drive and a Windows Python with the locked packages into the folder that is named.
set -eu
folder=$1

command -v micromamba >/dev/null || { echo "Fetching the Windows Python needs micromamba." >&2; exit 1; }
echo "Installing a Windows Python into $folder; it takes about 2 GB and a few minutes."
rm -rf "$folder"
mkdir -p "$folder"
. packaging/wine-environment.sh
wineboot --init
winecfg -v win10

# Rust extensions take random numbers from a library that Wine 8 lacks. This one forwards to a library that it has.
printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$folder/random.def"
x86_64-w64-mingw32-as /dev/null -o "$folder/empty.o"
x86_64-w64-mingw32-ld --shared -e 0 "$folder/empty.o" "$folder/random.def" \
    -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"

micromamba create --yes --quiet --platform win-64 --prefix "$python_home" --channel conda-forge python=3.11
# On Windows this would be the same folder as Lib.
rm -rf "$python_home/lib"

# Later versions of Qt need icuuc.dll, which Wine 8 lacks.
printf 'pyside6-essentials==6.8.3\nshiboken6==6.8.3\n' >"$folder/qt.txt"
.venv/bin/python -m venv "$folder/uv"
"$folder/uv/bin/pip" install --quiet uv
"$folder/uv/bin/uv" pip install --quiet --python-platform windows --python-version 3.11 --only-binary :all: \
    --target "$python_home/Lib/site-packages" --requirement packaging/requirements.lock --override "$folder/qt.txt" pip
wineserver --wait
