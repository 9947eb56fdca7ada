"""What the Snakefile and its scripts share, and how the command starts them."""
