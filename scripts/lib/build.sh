# shellcheck shell=bash
# The builds: release in build/, sanitised in build/sanitize/, and with ThreadSanitizer in build/threads/. Each is silent
# when there is nothing to do.

source "$ROOT/scripts/lib/wasmtime.sh"

readonly CARGO_TARGET=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/tallyrod/cargo

# The tests' builds share their objects between checkouts.
readonly SANITIZING=(-DCMAKE_C_COMPILER=clang -DTALLYROD_SANITIZE=ON
    "-DCMAKE_C_COMPILER_LAUNCHER=env;CCACHE_DIR=${CARGO_TARGET%/*}/ccache;CCACHE_BASEDIR=$ROOT;CCACHE_NOHASHDIR=1;ccache")

# usage: build_release ['TARGET...'], for more than the usual.
# shellcheck disable=SC2120
build_release() {
    with_build_lock build_in "$ROOT/build" "all ${1:-}" -DCMAKE_BUILD_TYPE=Release
}

# usage: build_sanitized TARGET...
build_sanitized() {
    with_build_lock build_in "$ROOT/build/sanitize" "$*" "${SANITIZING[@]}"
}

build_for_races() {
    with_build_lock build_in "$ROOT/build/threads" tallyrod "${SANITIZING[@]}" -DTALLYROD_THREAD_SANITIZE=ON \
        -DTALLYROD_TESTS=OFF
}

build_packages() {
    # shellcheck disable=SC2119
    build_release
    rm -rf "$ROOT/build/dist"
    with_build_lock quietly cpack --config "$ROOT/build/CPackConfig.cmake"
    rm -rf "$ROOT/build/dist/_CPack_Packages"
}

# The artifacts in build/contracts, which the JavaScript tests and benchmarks read.
build_contracts() {
    with_build_lock quietly foundry forge build contracts/src contracts/test/mocks
}

# Two scripts may run at once, but ninja and forge cannot share a folder with themselves.
with_build_lock() {
    mkdir -p "$ROOT/build"
    { flock 9 && "$@"; } 9>"$ROOT/build/.lock" || die "the build failed"
}

# CMake looks for cargo only when it is run, and one may have been installed since.
has_missed_cargo() {
    cargo_is_recent 2>/dev/null && ! grep -q threshold_engine "$1/build.ninja"
}

# usage: build_in FOLDER 'TARGET...' CMAKE_OPTION...
build_in() {
    local folder=$1 log=$1/build.log targets
    read -ra targets <<<"$2"

    provide_wasmtime
    if [[ ! -f $folder/build.ninja ]] || has_missed_cargo "$folder"; then
        quietly cmake -S "$ROOT" -B "$folder" -G Ninja -DTALLYROD_CARGO_TARGET="$CARGO_TARGET" "${@:3}" || return
    fi
    if ! NINJA_STATUS='[step] ' ninja -C "$folder" "${targets[@]}" </dev/null |& tee "$log" | announce "$folder"; then
        grep -v '^\[step\] ' "$log" >&2
        return 1
    fi
    if grep -q '^warning: tallyrod-threshold' "$log"; then
        say "warning: tallyrod-threshold could not be built, so threshold keys will be refused; see $log"
    fi
}

# Reads ninja's output, and says so once if it shows real work. `ninja -n` cannot tell, as globs are always checked.
announce() {
    local line said=false
    while read -r line; do
        if ! $said && [[ $line == '[step] '* && $line != *'Re-checking globbed directories'* ]]; then
            say "Building in $1"
            said=true
        fi
    done
}
