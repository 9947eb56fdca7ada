"""People as agents: from logs of their episodes to a plan of who should act."""
