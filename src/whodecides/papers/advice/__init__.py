"""The claims, figures and section of Kumar et al. (2021)."""
