# Points Wine at the installation in $folder. The Windows scripts source this.
folder=$(cd "$folder" && pwd -P)
python_home=$folder/drive/drive_c/Python

export WINEPREFIX="$folder/drive" WINEDEBUG=-all LANG=C.UTF-8
export WINEPATH='C:\Python;C:\Python\Library\bin;C:\Python\Scripts'
# Wine is not to offer Mono, Gecko, menu entries or its debugger. NumPy aborts on Wine's own C runtime.
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase=n,b'
# Wine drops every QT_* variable, and passes WINEQT_* on in its place.
export WINEQT_QPA_FONTDIR='Z:\usr\share\fonts\truetype\dejavu'
# Each of the many processes that the tests start would compile every package afresh.
unset PYTHONDONTWRITEBYTECODE
