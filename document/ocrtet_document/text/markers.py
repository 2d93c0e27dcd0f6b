"""What begins an item of a list, as regular expressions."""

BULLET = "[•●○◦▪▫■◆◇❖➢➔►▶‣⁃∙·]"
DASH = "[-–—*]"
"""A bullet only where a space follows and no number does, since it can be a minus."""
ENUMERATOR = (
    r"(?:\d{1,3}[.)、]|[(（]\d{1,3}[)）]|\(?[a-z]\)|[a-z]\.|\(?[ivx]{2,4}[.)]|\[\d{1,3}\]|[①-⑳])"
)
