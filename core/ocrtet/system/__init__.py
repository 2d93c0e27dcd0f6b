"""Processes, cores and files."""
