"""The web board's server. Its page is built into static/ from the sources in web/ at the top of the repository."""
