"""The machine: tmux, processes and files."""
