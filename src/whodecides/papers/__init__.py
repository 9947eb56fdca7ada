"""The two reproductions, and a folder for each question that the papers leave open."""
