"""HTTP routes, with no logic of their own."""
