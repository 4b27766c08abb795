# A decision hook: leave the request in the spool, then wait on a FIFO for the reply. No connection is
# involved, so the wait outlasts any number of daemons. Exit status 2 would block the agent: never fail.
payload=$(cat)
case $payload in
  *'"agent_id"'* | *'"hook_event_name":"Elicitation"'*) kind=hidden ;;
  *) kind=reply ;;
esac
mkfifo "$spool.$$.$kind" && command exec 3<>"$spool.$$.$kind"
listening=$?
printf '%s\n' "$payload" >>"$spool.$CLAUDE_PID.$$.hook" || exit 0
[ $listening = 0 ] || exit 0
# While this hook waits, such a prompt is not drawn. Whoever is at the terminal must see it.
if [ $kind = hidden ] && [ "$("$tmux" display -p -t "$TMUX_PANE" '#{session_attached}')" != 0 ]; then
  exit 0
fi
exec head -n 1 <&3
