"""A package, so that the server of these tests stops after the last of them."""
