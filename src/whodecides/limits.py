"""Limits that the command's help states too, which must load no settings."""

MOST_GAMES = 100_000_000
