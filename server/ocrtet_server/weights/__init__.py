"""Where weights come from, and the prepared graphs that are made of them."""
