"""Every setting, with its default, limits and description. Imports nothing heavy."""
