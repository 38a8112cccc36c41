#compdef syncctl
# Commands and options are read from syncctl's help, and apps from its status.

local program=$words[1] context state state_descr line
local -A opt_args
local -a choices place

_arguments -C \
    '(-c --config)'{-c+,--config=}'[configuration file]:file:_files' \
    '--state-dir=[state folder]:folder:_directories' \
    '(- *)'{-h,--help}'[show the help]' \
    '(- *)'{-V,--version}'[show the version]' \
    '1:command:->command' \
    '*::argument:->argument' && return

case $state in
command)
    choices=(${(f)"$($program --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*  ([A-Z].*)/\1:\2/p')"})
    _describe command choices
    ;;
argument)
    local help=$($program $words[1] --help 2>/dev/null)
    local file=${opt_args[--config]:-$opt_args[-c]} folder=$opt_args[--state-dir]
    place=(${file:+--config=$file} ${folder:+--state-dir=$folder})
    if [[ $words[CURRENT-1] == (-o|--output) && $words[1] != build ]]; then
        compadd text json
    elif [[ $words[CURRENT-1] == (-c|--config|--state-dir|--local) ]]; then
        _files
    elif [[ $PREFIX == -* ]]; then
        choices=(${(f)"$(sed -nE 's/^ +(-., +)?(--[a-z-]+)( [A-Z]+)? +(.*)/\2:\4/p' <<<$help)"})
        _describe option choices
    elif [[ ${${(f)help}[1]} == *APP* || $words[CURRENT-1] == --app ]]; then
        choices=(${(f)"$($program $place status 2>/dev/null | awk 'NF == 0 { exit } NR > 1 { print $1 }')"})
        compadd -a choices
    else
        _files
    fi
    ;;
esac
