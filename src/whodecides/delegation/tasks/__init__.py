"""Tasks and policies from a user's files, or from Gymnasium."""
