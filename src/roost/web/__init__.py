"""The web board: its TCP listener, and the page that is built from web/ into static/."""
