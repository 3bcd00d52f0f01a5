"""Features, and readable rules on them. The segment search and its repair share these."""
