# shellcheck shell=bash
# Installs those of the named Debian packages that are missing, and says so first.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed. Needed, by Debian's names: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    echo "Installing with apt-get: ${missing[*]}"
    if [ "$(id -u)" -ne 0 ]; then
        as_root=(sudo)
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
    fi
    # One unreachable source fails the update, and need not stop the installation.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y \
        -o DPkg::Lock::Timeout=300 --no-install-recommends "${missing[@]}"
}

# Usage: unpack_packages FOLDER PACKAGE ...
# For packages whose installation would enable a system service. It needs root.
unpack_packages() (
    folder=$1
    shift
    [ "$(cat "$folder/unpacked" 2>/dev/null)" != "$*" ] || exit 0
    echo "Unpacking into $folder: $*"
    downloads=$(mktemp -d)
    trap 'rm -r "$downloads"' EXIT
    chown _apt "$downloads"
    apt-get update -qq || true
    (cd "$downloads" && apt-get download -qq "$@")
    rm -rf "$folder"
    mkdir -p "$folder"
    for package in "$downloads"/*.deb; do
        dpkg-deb --extract "$package" "$folder"
    done
    echo "$*" >"$folder/unpacked"
)
