# shellcheck shell=bash
# Completion of profctl for bash-completion. The candidates come from profctl itself.

_profctl() {
    local cur prev words cword split program=$1 before answer candidate

    _init_completion -s -n : || return
    before=("${words[@]:1:cword-1}")
    [[ $split == true ]] && before+=("$prev")
    __expand_tilde_by_ref program
    mapfile -t answer < <("$program" --complete "${before[@]}" "$cur" 2>/dev/null)

    case ${answer[0]-} in
    files) _filedir ;;
    programs) mapfile -t COMPREPLY < <(compgen -c -- "$cur") ;;
    words)
        # Other users choose the names of tasks, and compgen -W would run what is in them.
        for candidate in "${answer[@]:1}"; do
            printf -v candidate %q "$candidate"
            [[ $candidate == "$cur"* ]] && COMPREPLY+=("$candidate")
        done
        __ltrim_colon_completions "$cur"
        ;;
    esac
}

complete -F _profctl profctl
