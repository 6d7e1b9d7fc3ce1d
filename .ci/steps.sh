# shellcheck shell=bash
# Runs and times the steps of .ci/run, and remembers which inputs have passed.

failed=0 summary=

note_step() { summary+=$(printf '\n%-28s %-9s %4d s' "$@"); }

# step TITLE COMMAND...: a failed step does not stop the others, so that one run shows every fault.
step() {
    local start=$SECONDS
    printf '\n=== %s\n' "$1"
    result=ok
    ("${@:2}") || { result=FAILED failed=1; }
    note_step "$1" "$result" $((SECONDS - start))
}

# receipt NAME PATH...: prints the file that exists once that step has passed on all of the checkout but those paths,
# and on the same real scans. Its name is the same from any checkout.
receipt() {
    local digest file others=("${@:2}")
    digest=$({
        git ls-files -z --cached --others --exclude-standard -- "${others[@]/#/:!}" | LC_ALL=C sort -z |
            while IFS= read -r -d '' file; do [[ ! -f $file ]] || printf '%s\0' "$file"; done | xargs -0 sha256sum
        [[ ! -d ${LIMN_DATA-} ]] || find "$LIMN_DATA/" -type f -printf '%P %s\n' | LC_ALL=C sort
    } | sha256sum) || return
    echo "${XDG_CACHE_HOME:?}/limn/passed/$1-${digest%% *}"
}

# step_unless_passed RECEIPT TITLE COMMAND...
step_unless_passed() {
    if [[ -f $1 ]]; then note_step "$2" unchanged 0 && return; fi
    step "${@:2}"
    if [[ $result == ok ]]; then mkdir -p "$(dirname "$1")" && touch "$1"; fi
}

report_steps() {
    echo "$summary"
    return "$failed"
}
