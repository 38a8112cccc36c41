# bash completion for syncctl. Commands and options are read from its help, apps from its status.

_syncctl_apps() {
    "$@" status 2>/dev/null | awk 'NF == 0 { exit } NR > 1 { print $1 }'
}

_syncctl() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local program=("$1") verb='' choices='' at value
    for ((at = 1; at < COMP_CWORD; at++)); do
        case ${COMP_WORDS[at]} in
        -c | --config | --state-dir)
            value=$((at + 1))
            [[ ${COMP_WORDS[value]} == = ]] && ((value++))
            program+=("${COMP_WORDS[at]}" "${COMP_WORDS[value]}")
            at=$value
            ;;
        -o | --output) ((at++)) ;;
        -*) ;;
        *) verb=${verb:-${COMP_WORDS[at]}} ;;
        esac
    done

    if [[ $previous == -o || $previous == --output ]] && [[ $verb != build ]]; then
        choices=$'text\njson'
    elif [[ $previous == --app ]]; then
        choices=$(_syncctl_apps "${program[@]}")
    elif [[ $previous =~ ^(-c|--config|--state-dir|--local)$ ]]; then
        return # File names, by default.
    elif [[ $current == -* ]]; then
        choices=$("$1" ${verb:+"$verb"} --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]+' | sort -u)
    elif [[ -z $verb || $verb == help ]]; then
        choices=$("$1" --help | awk '/^Commands:/ { on = 1; next } NF == 0 { on = 0 } on { print $1 }')
    elif "$1" "$verb" --help 2>/dev/null | grep -q '^Usage:.*APP'; then
        choices=$(_syncctl_apps "${program[@]}")
    fi

    # Not compgen -W, which would expand the names.
    local choice
    COMPREPLY=()
    while read -r choice; do
        [[ -n $choice && $choice == "$current"* ]] && COMPREPLY+=("$choice")
    done <<<"$choices"
    return 0
}

complete -o default -F _syncctl syncctl
