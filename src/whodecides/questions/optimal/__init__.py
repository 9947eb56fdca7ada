"""Is aversion near-optimal?"""
