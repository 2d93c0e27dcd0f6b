"""Find or download weights, and prepare graphs from them. `prepare.folder_for` is the way in."""
