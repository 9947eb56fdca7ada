"""The claims, figures and section of Fuchs et al. (2022)."""
