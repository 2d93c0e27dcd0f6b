"""Convert networks for Ascend NPUs. None of this has yet run on a real card."""
