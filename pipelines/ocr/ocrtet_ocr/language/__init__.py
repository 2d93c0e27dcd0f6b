"""Language tags, scripts, letters that look alike, and spelling. These need no pixels."""
