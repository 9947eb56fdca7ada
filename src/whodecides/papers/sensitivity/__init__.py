"""Do our readings of the advice paper matter?"""
