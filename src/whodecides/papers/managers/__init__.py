"""Are there better managers than IBL?"""
