"""Find and check this machine's accelerators, without loading a runtime."""
