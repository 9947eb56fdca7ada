"""The report on fits to a data set."""
