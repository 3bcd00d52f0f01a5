"""The page: its entry point in the browser, and the site builder."""
