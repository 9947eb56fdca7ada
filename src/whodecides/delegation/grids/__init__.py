"""Gridworlds, and the agents that cross them."""
