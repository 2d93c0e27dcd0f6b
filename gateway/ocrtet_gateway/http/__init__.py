"""What all APIs share: connections, keys, uploads, errors and metrics. It has no routes."""
