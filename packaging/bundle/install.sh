#!/bin/sh
# Installs this bundle for the current user, or with --uninstall removes it. Settings and data stay.
set -eu

bundle=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
# Not under $data/engramscope, which holds the user's own files.
app=$HOME/.local/lib/engramscope
link=$HOME/.local/bin/engramscope
entry=$data/applications/engramscope.desktop
icon=$data/icons/hicolor/scalable/apps/engramscope.svg
file_type=$data/mime/packages/engramscope.xml

link_is_ours() {
    [ "$(readlink "$link")" = "$app/engramscope" ]
}

copy_program() {
    [ "$bundle" != "$(readlink -f "$app")" ] || return 0
    # The earlier version goes only once the new one is whole.
    rm -rf "$app.partial"
    cp -RP "$bundle" "$app.partial"
    rm -rf "$app"
    mv "$app.partial" "$app"
}

write_entry() {
    # The desktop's PATH may lack ~/.local/bin. The escapes are those of the Desktop Entry Specification.
    program=$(printf '%s' "$app/engramscope" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    {
        grep -v '^Exec=' "$app/desktop/engramscope.desktop"
        printf 'Exec="%s" %%f\n' "$program"
    } >"$entry"
}

tell_desktop() {
    if command -v update-mime-database >/dev/null && [ -d "$data/mime/packages" ]; then
        XDG_DATA_HOME=$data update-mime-database "$data/mime"
    fi
    if command -v update-desktop-database >/dev/null && [ -d "$data/applications" ]; then
        update-desktop-database "$data/applications"
    fi
}

case $* in
"")
    for file in "$app" "$link" "$entry" "$icon" "$file_type"; do mkdir -p "$(dirname "$file")"; done
    copy_program
    write_entry
    cp "$app/desktop/engramscope.svg" "$icon"
    cp "$app/desktop/engramscope.xml" "$file_type"
    if [ -e "$link" ] && ! link_is_ours; then
        echo "$link is another installation's command, and was left as it is." >&2
    else
        ln -sf "$app/engramscope" "$link"
    fi
    tell_desktop
    echo "Installed engramscope in $app. To remove it, run install.sh --uninstall there."
    ;;
--uninstall)
    if link_is_ours; then rm "$link"; fi
    rm -rf "$app" "$entry" "$icon" "$file_type"
    tell_desktop
    echo "Removed engramscope. Your settings and data are still there."
    ;;
*)
    echo "Usage: install.sh [--uninstall]" >&2
    exit 2
    ;;
esac
