"""Start the real tritonserver, watch it, and leave nothing behind."""
