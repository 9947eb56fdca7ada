"""Which population is like the real people?"""
