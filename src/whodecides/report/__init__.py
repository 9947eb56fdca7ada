"""Claims, figures and HTML pages."""
