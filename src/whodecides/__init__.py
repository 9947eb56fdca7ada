"""Who should decide, the person or the AI? Cognitive models of advice and delegation."""

import sys

from whodecides.moved import OldPathFinder

__version__ = "0.1.0"

sys.meta_path.append(OldPathFinder())
