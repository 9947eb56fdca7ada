"""From formulas and priors to a linear predictor for each parameter."""
