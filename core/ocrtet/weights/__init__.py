"""Networks by name: where their weights come from, and how a step opens them."""
