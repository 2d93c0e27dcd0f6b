"""Getting networks onto Ascend NPUs. None of this has yet run on a real card."""
