"""HTTP: the server and its routes, keys, uploads and errors."""
