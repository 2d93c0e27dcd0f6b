"""PDF pages to pixels and embedded text. All of it runs in worker processes."""
