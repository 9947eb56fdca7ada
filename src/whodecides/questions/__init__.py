"""The papers' open questions. Each has a folder, with its computation and its section."""
