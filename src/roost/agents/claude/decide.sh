# A decision hook: it leaves the request in the spool, then waits on a FIFO for the reply. No connection is involved, so
# the wait survives restarts of the daemon. It must never fail, since exit status 2 would block the agent.
payload=$(cat)
case $payload in
  *'"agent_id"'* | *'"hook_event_name":"Elicitation"'*) kind=hidden ;;
  *) kind=reply ;;
esac
mkfifo "$spool.$$.$kind" && command exec 3<>"$spool.$$.$kind"
listening=$?
printf '%s\n' "$payload" >>"$spool.$CLAUDE_PID.$$.hook" || exit 0
[ $listening = 0 ] || exit 0
# Claude Code does not draw this kind of prompt while the hook waits, so exit if someone is at the terminal.
if [ $kind = hidden ] && [ "$("$tmux" display -p -t "$TMUX_PANE" '#{session_attached}')" != 0 ]; then
  exit 0
fi
exec head -n 1 <&3
