"""The characters that stand for check boxes."""

EMPTY_SIGNS, TICKED_SIGNS = "□☐❏❑◻", "☑☒⊠🗹🗷"
