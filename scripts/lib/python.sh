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

# usage: provide_python_set NAME REQUIREMENT...
# Several packages in one environment, which is left at build/NAME.
provide_python_set() {
    local folder
    folder=$PYTHON_PACKAGES/$1-$(sha256sum <<<"${*:2}" | cut -c 1-12)

    if [[ ! -e $folder/complete ]] || ! "$folder/bin/python" -c '' &>/dev/null; then
        say "These are missing, and are being put in $folder: ${*:2}"
        quietly python3 -m venv --clear "$folder" || die "Python could not make a virtual environment"
        quietly "$folder/bin/pip" install "${@:2}" || die "pip could not install: ${*:2}"
        touch "$folder/complete"
    fi
    mkdir -p "$ROOT/build"
    ln -sfn "$folder" "$ROOT/build/$1"
}

# What examples/agents/agent.py uses, its linters, and Prometheus's own parser.
provide_python_clients() {
    local requirements
    mapfile -t requirements <"$ROOT/examples/agents/requirements.txt"
    provide_python_set python "${requirements[@]}" mypy==2.5.0 ruff==0.17.8 prometheus_client==0.27.0
}

provide_slither() {
    provide_python_set slither slither-analyzer==0.11.6
}
