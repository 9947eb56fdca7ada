"""Who should decide, the person or the AI? Cognitive models of advice and delegation."""

__version__ = "0.1.0"
