# shellcheck shell=bash
# Orthanc and its DICOMweb plug-in, which the tests of `limn pacs` start on loopback. Needs environment.sh.

: "${environments:?}"

# conda-forge has no Orthanc, so Debian's packages are unpacked into the cache, with the libraries that this system
# lacks. Installing them would need root, and would start a server that listens on every interface.
set_up_orthanc() (
    local prefix=$environments/orthanc package
    [[ ! -e $prefix/ready ]] || exit 0
    type -P apt-get >/dev/null || { say "Without apt-get there is no Orthanc, so its tests are skipped." && exit; }
    mkdir -p "$environments"
    exec 9>"$prefix.lock"
    flock 9
    [[ ! -e $prefix/ready ]] || exit 0

    say "Unpacking Orthanc in $prefix. This is done once."
    rm -rf "$prefix"
    mkdir -p "$prefix"/apt/{lists,archives}/partial
    local apt=(apt-get -qq -o "Dir::State::Lists=$prefix/apt/lists" -o "Dir::Cache=$prefix/apt"
        -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update || say "Some lists of packages could not be fetched."
    "${apt[@]}" install --yes --download-only --reinstall --no-install-recommends orthanc orthanc-dicomweb ||
        die "Orthanc could not be fetched. Check the network, then run this again."
    for package in "$prefix"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$prefix"; done
    rm -rf "$prefix/apt"
    touch "$prefix/ready"
)
