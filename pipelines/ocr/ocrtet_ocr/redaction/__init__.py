"""Find what users' steps masked or removed, by comparing their inputs with their outputs."""
