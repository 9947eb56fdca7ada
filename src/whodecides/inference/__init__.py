"""The engine of fits. It knows models and responses, and no study."""
