"""Access to the machine: tmux, git, shells, processes, files and the clock."""
