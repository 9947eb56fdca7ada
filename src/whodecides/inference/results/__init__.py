"""What a fit yields: estimates, effects, scores, checks and the comparison of models."""
