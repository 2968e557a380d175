#!/bin/sh
# Installs the missing Debian or Ubuntu packages of the named groups (window, tests, bench, bundle, wine, venv).
# Where it may not install, it prints the one line that would.
set -eu

QT="libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4
    libxcb-keysyms1 libxcb-shape0 fonts-dejavu-core"

is_installed() {
    dpkg-query --show --showformat '${Status}\n' "$1" "$1t64" 2>/dev/null | grep -q 'ok installed'
}

missing=""
for group in "$@"; do
    case $group in
    window)
        if command -v dpkg-query >/dev/null; then
            for package in $QT; do is_installed "$package" || missing="$missing $package"; done
        fi
        ;;
    tests)
        javac -version >/dev/null 2>&1 || missing="$missing default-jdk-headless"
        command -v mvn >/dev/null || missing="$missing maven"
        command -v desktop-file-validate >/dev/null || missing="$missing desktop-file-utils"
        command -v update-mime-database >/dev/null || missing="$missing shared-mime-info"
        ;;
    bench)
        command -v sfdp >/dev/null || missing="$missing graphviz"
        command -v xvfb-run >/dev/null || missing="$missing xvfb xauth"
        ;;
    bundle) command -v objdump >/dev/null || missing="$missing binutils" ;;
    wine)
        command -v wine >/dev/null || missing="$missing wine wine64 fonts-wine fonts-liberation"
        command -v x86_64-w64-mingw32-ld >/dev/null || missing="$missing binutils-mingw-w64-x86-64"
        ;;
    venv) missing="$missing python3-venv" ;;
    esac
done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "Install your system's equivalents of these packages, then try again:$missing" >&2
    exit 1
elif [ "$(id -u)" = 0 ]; then
    as_root=""
elif sudo -n true 2>/dev/null; then
    as_root="sudo -n"
else
    echo "Some system packages are missing. Run this, then try again:" >&2
    echo "  sudo apt-get install$missing" >&2
    exit 1
fi
echo "Installing$missing"
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
