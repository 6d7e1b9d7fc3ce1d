# shellcheck shell=bash
# The conda-forge environments, which live in the user's cache folder and are shared by all checkouts.

: "${root:?must name the checkout}"
[[ ${XDG_CACHE_HOME-} == /* ]] || export XDG_CACHE_HOME=$HOME/.cache
environments=$XDG_CACHE_HOME/limn/envs
# The checksum is that of the release's micromamba-linux-64.
micromamba_release=2.9.0-0
micromamba_sha256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3

say() { printf 'run: %s\n' "$*" >&2; }
die() {
    say "$*"
    exit 1
}

# fetch_micromamba FILE: makes FILE the pinned release, unless it already is. Only a checked file gets that name.
fetch_micromamba() (
    local releases=${LIMN_MICROMAMBA_MIRROR:-https://github.com/mamba-org/micromamba-releases/releases/download}
    local url=${releases%/}/$micromamba_release/micromamba-linux-64 part=$1.part
    is_release() { [[ -f $1 && $(sha256sum <"$1") == "$micromamba_sha256 "* ]]; }
    give_up() {
        die "$1
     Run this again, or put micromamba, mamba or conda on the PATH, or name a mirror in LIMN_MICROMAMBA_MIRROR."
    }
    mkdir -p "${1%/*}" && exec 9>"$1.lock" && flock 9 || exit
    [[ -x $1 ]] && is_release "$1" && exit

    type -P curl >/dev/null || die "Limn needs curl to download micromamba, which fetches its compiler and libraries.
     Install curl, or put micromamba, mamba or conda on the PATH. Then run this again."
    say "There is no micromamba, mamba or conda, so micromamba is downloaded to $1. This is done once."
    trap 'rm -f "$part"' EXIT
    curl --fail --location --silent --show-error --retry 2 --connect-timeout 30 --speed-time 60 \
        --output "$part" --url "$url" || give_up "The download of $url failed or was cut short."
    is_release "$part" || give_up "$url has the wrong checksum, so it was deleted. It was cut short or altered."
    chmod +x "$part" && mv "$part" "$1"
)

# Sets `conda` to the user's own tool, or else to Limn's micromamba.
# An initialised shell has these as functions, which a script does not inherit, and names the programs in variables.
find_conda() {
    local candidate
    for candidate in micromamba "${MAMBA_EXE-}" mamba conda "${CONDA_EXE-}"; do
        conda=$(type -P "$candidate") && return
    done
    export MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$XDG_CACHE_HOME/limn/mamba} # Holds its package cache.
    conda=$XDG_CACHE_HOME/limn/micromamba/$micromamba_release/micromamba
    fetch_micromamba "$conda"
}

# set_up_environment NAME FILE...: makes the environment hold the packages that the files list.
# Its stamp, the list itself, is written last: an environment without one was interrupted.
set_up_environment() (
    local name=$1 prefix=$environments/$1 wanted conda specs
    local stamp=$prefix/limn-packages.txt
    wanted=$(cd "$root/packaging" && sed -nE 's/^ +- +([^ #]+).*/\1/p' "${@:2}")
    is_current() { [[ -f $stamp && $(<"$stamp") == "$wanted" ]]; }
    is_current && exit

    find_conda || exit
    mkdir -p "$environments"
    exec 9>"$prefix.lock"
    flock -n 9 || { say "Waiting for another run to set up $prefix" && flock 9; }
    is_current && exit

    mapfile -t specs <<<"$wanted"
    local options=(--yes --prefix "$prefix" --override-channels --channel conda-forge "${specs[@]}")
    if [[ -f $stamp ]]; then
        say "Updating the $name environment in $prefix"
        mv "$stamp" "$stamp.before"
        if ! "$conda" install "${options[@]}"; then
            mv "$stamp.before" "$stamp" # A failed installation is rolled back.
            die "The $name environment could not be updated. Check the network, or delete $prefix to start afresh."
        fi
        rm "$stamp.before"
    else
        say "Creating the $name environment in $prefix. This is done once."
        rm -rf "$prefix"
        "$conda" create "${options[@]}" ||
            die "The $name environment could not be created. Check the network and the disk space, then run this again."
    fi
    printf '%s\n' "$wanted" >"$stamp"
)

set_up_flavour() {
    [[ $(uname -sm) == "Linux x86_64" ]] || die "Limn builds on Linux for x86_64, and this is $(uname -sm)."
    # The solver is told the CUDA version, so that these can also be made on a machine with no driver.
    CONDA_OVERRIDE_CUDA=$(sed -n 's/.*cuda-version=//p' "$root/packaging/$1.yml") \
        set_up_environment "$1" common.yml "$1.yml"
}
