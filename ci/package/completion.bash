# Completion of ibconform for bash. It reads the program's own help, so it knows every option.
# shellcheck shell=bash

_ibconform() {
  local program=$1 word=$2 previous=$3 words
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    words=$("$program" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\).*/\1/p')
    words+=" --help --version"
  elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
    return
  elif [[ ${COMP_WORDS[1]} == run && $previous == @(--filter|--exclude) ]]; then
    words=$("$program" list --ids)
  elif [[ $previous == --device ]]; then
    words=$(ls /sys/class/infiniband 2>/dev/null)
  elif [[ $word == -* ]]; then
    words=$("$program" "${COMP_WORDS[1]}" --help | grep -oP '^  (-\w,)?\K--[a-z-]+')
  else
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _ibconform ibconform
