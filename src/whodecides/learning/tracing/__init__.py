"""Model tracing: an IBL model follows people's own choices, and is fitted to them."""
