# shellcheck shell=bash
# Runs clang-tidy, which is most of the lint's time. A file that passed is not checked again until it, something that it
# includes, the checks, the build's flags or clang-tidy itself has changed.

readonly TIDY_PASSES=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/tallyrod/tidy-passes

# usage: tidy_one PASSES SETTINGS_HASH FILE
tidy_one() {
    local pass

    # With -frewrite-includes the output is the text of every file that is read, comments and macros too.
    pass=$1/$(set -o pipefail && { echo "$2 $3" &&
        clang -E -frewrite-includes -D_GNU_SOURCE -DTALLYROD_SANITIZE -Isrc -Itests/unit -isystem build/wasmtime/include \
            "$3" 2>/dev/null; } | sha256sum | cut -c1-64) || pass=/nonexistent
    [[ -e $pass ]] || quietly clang-tidy --quiet -p build/sanitize "$3" || return
    touch "$pass" 2>/dev/null || true
}

# usage: tidy FILE...
tidy() {
    local settings

    settings=$({ clang-tidy --version && cat .clang-tidy CMakeLists.txt tests/CMakeLists.txt cmake/*; } | sha256sum)
    mkdir -p "$TIDY_PASSES"
    find "$TIDY_PASSES" -type f -mtime +30 -delete
    # Each process keeps its output until it ends, so that the reports on two files do not mix.
    export -f tidy_one quietly say
    printf '%s\n' "$@" | xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'tidy_one "$@"' - "$TIDY_PASSES" "$settings"
}
