# shellcheck shell=bash
_klens() {
    local -a words
    local candidate
    # Not COMP_WORDS, which is also split at the colon and equals signs of a SPEC. This honours backslashes.
    # shellcheck disable=SC2162
    read -a words <<<"${COMP_LINE:0:COMP_POINT}."
    words[-1]=${words[-1]%.}
    # Readline replaces only what follows the last such sign.
    local settled=
    [[ ${words[-1]} =~ ^.*[:=] ]] && settled=${BASH_REMATCH[0]}
    words=("${words[@]:1}")
    COMPREPLY=()
    while IFS= read -r candidate; do
        [[ $candidate == *[=/] ]] && compopt -o nospace 2>/dev/null
        [[ -e $candidate ]] && compopt -o filenames 2>/dev/null
        COMPREPLY+=("${candidate#"$settled"}")
    done < <("$1" __complete "${words[@]/#/+}" 2>/dev/null)
}
complete -o default -F _klens klens
