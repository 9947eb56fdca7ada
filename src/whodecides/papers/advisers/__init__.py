"""What changes with a real AI in the loop?"""
