"""Build the static site: the page, and a Python runtime cut down to start quickly."""
