# shellcheck shell=bash
# Completion for graphlens, read from its own help. For zsh, source this after `autoload bashcompinit; bashcompinit`.

_graphlens() {
    local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} current=${COMP_WORDS[COMP_CWORD]}
    local previous=${COMP_WORDS[COMP_CWORD - 1]} words=
    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
        [[ $previous != -- ]] || words=$(compgen -c -- "$current")
    elif ((COMP_CWORD == 1)); then
        words=$("$program" --help | sed -n '/^Subcommands/I,$s/^  \([a-z]\+\) .*/\1/p')
    elif [[ $current == -* ]]; then
        words=$("$program" "$command" --help | grep -oE '^ +(-[a-z], ?)?--[a-z-]+' | grep -oE -- '--[a-z-]+')
    elif [[ $command == explain ]]; then
        words=$("$program" explain | grep -oE '^ *[a-z]+(-[a-z]+)+')
    elif [[ $previous == --* ]]; then
        words=$("$program" "$command" --help | grep -F -- "$previous " | grep -oE '\{[a-z0-9,-]+\}' | tr '{},' ' ')
    fi
    # shellcheck disable=SC2207  # zsh has no mapfile, and these words hold no spaces.
    COMPREPLY=($(compgen -W "$words" -- "$current"))
}

complete -o default -F _graphlens graphlens
