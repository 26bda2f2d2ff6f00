# shellcheck shell=bash
# Gets packages from PyPI for the tests and benchmarks, each in a virtual environment of its own.

readonly PYTHON_PACKAGES=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/tallyrod
readonly SCHEMATHESIS_VERSION=4.32.5

# A group for set_up.
needs_python() {
    need python3-venv python3 -c 'import ensurepip, venv'
}

# usage: provide_python_package NAME VERSION
# A virtual environment cannot be moved, so one that does not run is made again.
provide_python_package() {
    local folder=$PYTHON_PACKAGES/$1-$2

    if ! "$folder/bin/python" -c "import $1" &>/dev/null; then
        say "$1 $2 is missing, and is being put in $folder"
        quietly python3 -m venv --clear "$folder" || die "Python could not make a virtual environment"
        quietly "$folder/bin/pip" install "$1==$2" || die "pip could not install $1"
    fi
}

# Leaves it at build/schemathesis.
provide_schemathesis() {
    provide_python_package schemathesis "$SCHEMATHESIS_VERSION"
    mkdir -p "$ROOT/build"
    ln -sf "$PYTHON_PACKAGES/schemathesis-$SCHEMATHESIS_VERSION/bin/schemathesis" "$ROOT/build/schemathesis"
}
