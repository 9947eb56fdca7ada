"""`whodecides manage`: on a map, on a task, or from logs."""
