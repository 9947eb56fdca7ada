"""`manage`: who should act where, on a map, on a task, or from logs or cases."""
