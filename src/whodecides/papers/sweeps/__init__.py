"""What happens in the variants that the delegation paper omits?"""
