# shellcheck shell=bash
# Bash completion for partscope. Subcommands, flags and choices are parsed from --help, so they stay in sync.

_partscope_list_subcommands() {
    sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$1"
}

_partscope() {
    local current=$2 previous=$3 command=("$1") help word candidates
    help=$("$1" --help)
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if _partscope_list_subcommands "$help" | grep -qxF -- "$word"; then
            command+=("$word")
            help=$("${command[@]}" --help)
        fi
    done

    if [[ $current == -* ]]; then
        candidates=$(sed -n 's/^  \(-h,\)\?\(--[a-z-]*\).*/\2/p' <<<"$help")
    elif [[ $previous == --set ]]; then
        candidates=$(sed -n 's/^  \([a-z._0-9-]*=\).*/\1/p' <<<"$help")
    elif [[ $previous == --preset ]]; then
        candidates=$(sed -n '/^Presets:/,/^$/s/^  \([a-z-]*\)$/\1/p' <<<"$help")
    elif [[ $previous == --* || $previous == demo ]]; then
        candidates=$(grep -F -- "  ${previous/#demo/NAME} " <<<"$help" | sed -n 's/.*{\(.*\)}.*/\1/p' | tr , ' ')
    else
        candidates=$(_partscope_list_subcommands "$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$current")
    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
}

complete -o default -F _partscope partscope
