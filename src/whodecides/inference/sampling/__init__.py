"""The posterior density, and NUTS on it."""
