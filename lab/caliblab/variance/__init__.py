"""What weights and clusters do to the variance of a statistic. Every interval builds on this."""
