"""Instance-based learning."""
