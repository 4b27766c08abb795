# Reads bash's start-up files, and reports when they end, however they end. It must work in bash 3.2.

_roost_report() {
  "$_ROOST_PYTHON" -I -S "$_ROOST_REPORT" "$_ROOST_FOLDER/environment"
  local IFS=$' \t\n' _roost_name
  for _roost_name in $_ROOST_WORDS; do
    case $(type -- "$_roost_name" 2>/dev/null) in *"roost "*) continue ;; esac
    case $(type -t -- "$_roost_name") in alias | function) echo "$_roost_name" ;; esac
  done >|"$_ROOST_FOLDER/defined"
  [ -s "$_ROOST_FOLDER/defined" ] || return 0
  {
    echo 'shopt -s extglob'
    declare -f
    for _roost_name in $(compgen -v); do
      case $_roost_name in _roost* | BASH* | COMP_* | FUNCNAME | PIPESTATUS) continue ;; esac
      case $_roost_inherited in *$'\n'"$_roost_name"$'\n'*) continue ;; esac
      declare -p "$_roost_name" && echo "export -n $_roost_name"
    done
    alias -p
    shopt -p
    shopt -po allexport noclobber noglob nounset physical pipefail
    echo 'unalias exec; _roost_report() { :; }; shopt -s expand_aliases'
  } >|"$_ROOST_FOLDER/definitions"
}

_roost_inherited=$'\n'$(compgen -v)$'\n'
trap _roost_report EXIT
shopt -s expand_aliases
# The substitution prints nothing, so `exec` goes on to do just what it would have done.
alias exec='exec $(_roost_report </dev/null >/dev/null 2>&1)'
# Some files leave out their last step when bash was given a command.
unset BASH_EXECUTION_STRING

_roost_profile=/dev/null
if shopt -q login_shell; then
  [ -r /etc/profile ] && . /etc/profile
  for _roost_profile in ~/.bash_profile ~/.bash_login ~/.profile /dev/null; do
    [ -r "$_roost_profile" ] && break
  done
fi
# A terminal on Linux reads .bashrc whether or not the profile does.
[[ $- == *i* && -r ~/.bashrc && $(<"$_roost_profile") != *.bashrc* ]] && _roost_bashrc=~/.bashrc
. "$_roost_profile"
. "${_roost_bashrc:-/dev/null}"

trap - EXIT
_roost_report
