"""Regions, headings and tables, from a page and its lines."""
