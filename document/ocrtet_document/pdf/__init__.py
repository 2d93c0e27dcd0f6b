"""Render PDF pages and extract their embedded text. All of it runs in worker processes."""
