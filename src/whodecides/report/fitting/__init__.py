"""The report on fits to a data set, and the sections on recovery and power."""
