"""Scripts, and the English word list."""
