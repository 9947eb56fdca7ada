"""Fitting the models of advice to people's trials, from the choice of models to the report."""
