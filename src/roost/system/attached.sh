# Run by tmux when someone attaches to the launch named in $1. It works with no daemon.
exec >/dev/null 2>&1
# A hook that keeps its prompt off the terminal gets a reply that decides nothing, so that the agent shows the prompt.
for channel in "$ROOST_HOME/spool/$1".*.hidden; do
  [ -p "$channel" ] && echo '{}' 1<>"$channel"
done
echo >"$ROOST_HOME/spool/viewers"
echo >"$ROOST_HOME/spool/$1.attached"
exit 0
