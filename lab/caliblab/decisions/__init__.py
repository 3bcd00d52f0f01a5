"""What acting on the probabilities costs."""
