"""What is known of each model, and how its published graphs are rewritten for serving."""
