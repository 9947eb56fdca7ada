# The papers' settings. Edit them here; a key that you delete takes this default.

# The format of this file.
version: 1

# The source of all randomness.
seed: 1

# Asking an AI for advice (Kumar et al. 2021).
advice:
  # Simulated people for each model.
  participants: 40
