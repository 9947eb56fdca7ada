"""From cells to the trial table, by a column map."""
