"""Managers that learn. None of them sees the moves or the error cells."""
