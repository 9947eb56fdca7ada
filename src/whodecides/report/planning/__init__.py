"""The sections on recovery and power."""
