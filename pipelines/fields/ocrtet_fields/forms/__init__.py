"""Labels with their values, and check boxes with their labels."""
