# shellcheck shell=bash
# Runs a module of this folder with a Python that has PyTorch.

: "${root:?}"

# launch MODULE ARGUMENTS...
launch() {
    export PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH} PYTHONUNBUFFERED=1
    # A machine with its own PyTorch needs nothing else. Any other gets the environments that ./run uses.
    if python3 -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("torch"))' 2>/dev/null; then
        exec python3 -m "$@"
    fi
    # shellcheck source=packaging/scripts/environment.sh
    source "$root/packaging/scripts/environment.sh"
    # shellcheck source=packaging/scripts/flavour.sh
    source "$root/packaging/scripts/flavour.sh"
    choose_flavour
    set_up_flavour "$flavour" >&2
    set_up_environment peers peers.yml >&2
    PATH=$environments/$flavour/bin:$PATH PYTHONPATH=$root exec "$environments/peers/bin/python" -m "$1" --preset "$flavour" "${@:2}"
}
