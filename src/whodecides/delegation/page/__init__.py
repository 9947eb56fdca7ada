"""Figures, claims and report sections of the delegation study."""
