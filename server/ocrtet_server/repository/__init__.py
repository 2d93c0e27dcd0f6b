"""Model repositories: read, check, tune for this machine, and add to."""
