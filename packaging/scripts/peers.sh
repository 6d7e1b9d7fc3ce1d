# shellcheck shell=bash
# The environments of other programs, for the benchmarks and the tests. Needs environment.sh and build.sh.

: "${root:?}" "${environments:?}"

# add_from_pypi NAME LIST [VARIABLE=VALUE...]: adds the packages of NAME-LIST.txt to that environment.
add_from_pypi() (
    local prefix=$environments/$1 list=$root/packaging/$1-$2.txt
    exec 9>"$prefix.lock"
    flock 9
    cmp -s "$list" "$prefix/limn-$2.txt" && exit

    say "Adding the packages of ${list##*/} from PyPI to $prefix"
    env -u CFLAGS -u CXXFLAGS -u LDFLAGS -u LIBRARY_PATH "${@:3}" \
        "$prefix/bin/python" -I -m pip install --quiet --root-user-action ignore \
        --no-build-isolation --requirement "$list" ||
        die "The packages in $list could not be installed. Check the network, then run this again."
    cp "$list" "$prefix/limn-$2.txt"
)

set_up_peers() {
    set_up_environment peers peers.yml
    add_from_pypi peers pypi
    add_from_pypi peers nnunet PIP_NO_DEPS=1
}

# set_up_peers_of_benchmarks FLAVOUR: FastGeodis comes as source, so it borrows that flavour's compiler.
set_up_peers_of_benchmarks() {
    set_up_peers
    add_from_pypi peers bench PATH="$environments/peers/bin:$environments/$1/bin:$PATH" MAX_JOBS="$(build_jobs)" \
        CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++ CPATH="$environments/peers/include"
}

set_up_readers() {
    set_up_environment readers readers.yml
    add_from_pypi readers pypi
}
