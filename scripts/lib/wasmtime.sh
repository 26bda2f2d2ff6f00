# shellcheck shell=bash
# Gets Wasmtime's C API from its makers' packages, compiling nothing: the library from their wheel, and the headers from
# their crate.

readonly WASMTIME_VERSION=51.0.0
readonly WASMTIME_CRATE=wasmtime-c-api-impl-$WASMTIME_VERSION
declare -rA WASMTIME_SHA256=(
    ["crate"]=3677a5297aeab2515164f0511cbbb8eb34e51f577844a5c2ee54944a42f66e91
    ["x86_64"]=cb4a48bae3de3c0ca99a67e05debbe4bfe48bea7f25ac71ee42fb3fd681ef93c
    ["aarch64"]=4c1ea115c98b1b0fe6dca5f7feb72691ec570fd153a6f9402920233118cacadb
)
readonly PINNED_WASMTIME=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/tallyrod/wasmtime-$WASMTIME_VERSION

needs_wasmtime() {
    need libseccomp-dev pkg-config --exists libseccomp
    if [[ ! -d $PINNED_WASMTIME ]]; then
        need python3-pip python3 -m pip --version
        need ca-certificates test -e /etc/ssl/certs
        # Only to download the crate, which takes cargo 1.82. Elsewhere it is for the user to install.
        case $(cat /etc/debian_version 2>/dev/null) in
        12*) need cargo-web cargo info --help ;;
        1[3-9]*) need cargo cargo info --help ;;
        esac
    fi
}

# Leaves it at build/wasmtime. Everything but the sandbox builds without it, so a failure only warns.
provide_wasmtime() {
    if [[ -d $PINNED_WASMTIME ]] || fetch_wasmtime; then
        ln -sfn "$PINNED_WASMTIME" "$ROOT/build/wasmtime"
    else
        say "warning: Wasmtime could not be fetched, which takes pip and cargo 1.82, so Wasm will be refused"
    fi
}

# usage: is_pinned FILE NAME
is_pinned() {
    [[ $(sha256sum <"$1") == "${WASMTIME_SHA256[$2]:-}  -" ]] || die "$1 is not the file that scripts/lib/wasmtime.sh pins"
}

# It is called as a condition, where `set -e` does nothing.
fetch_wasmtime() (
    say "Wasmtime $WASMTIME_VERSION is missing, and is being put in $PINNED_WASMTIME"
    mkdir -p "${PINNED_WASMTIME%/*}" && staging=$(mktemp -d "$PINNED_WASMTIME.XXXXXX") || exit
    trap 'rm -rf "$staging"' EXIT
    cd "$staging" &&
        quietly python3 -m pip download --no-deps --only-binary :all: "wasmtime==$WASMTIME_VERSION" &&
        quietly cargo info "wasmtime-c-api-impl@$WASMTIME_VERSION" &&
        find "${CARGO_HOME:-$HOME/.cargo}/registry/cache" -name "$WASMTIME_CRATE.crate" -exec cp {} crate ';' &&
        is_pinned ./*.whl "$(uname -m)" && is_pinned crate crate &&
        python3 -m zipfile --extract ./*.whl wheel && tar -xzf crate --no-same-owner &&
        mkdir -p api/lib && mv wheel/wasmtime/linux-*/_libwasmtime.so api/lib/libwasmtime.so &&
        mv "$WASMTIME_CRATE/include" api &&
        # The wheel's library has every feature.
        sed 's/#cmakedefine/#define/' api/include/wasmtime/conf.h.in >api/include/wasmtime/conf.h &&
        { mv -T api "$PINNED_WASMTIME" || [[ -d $PINNED_WASMTIME ]]; }
)
