"""Figures, claims and report sections of the advice study."""
