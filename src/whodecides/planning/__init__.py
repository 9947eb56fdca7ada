"""Planning a study: recovery and power."""
