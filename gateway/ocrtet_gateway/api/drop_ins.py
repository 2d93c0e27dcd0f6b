"""What the drop-in APIs share."""

ANY_TEXT = 1e-6
"""The `min_confidence` of a caller who names none. Their programs never see our warnings, so no
text is left out for its confidence. With 0, boxes that hold no text would be returned too."""
