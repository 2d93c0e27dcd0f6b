"""Decode image files to pixels, and black out the masked areas."""
