"""A document's pages in each of the output formats."""
