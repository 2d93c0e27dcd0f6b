"""Helpers for processes, cores and files."""
