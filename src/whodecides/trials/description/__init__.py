"""What people did, in words and figures."""
