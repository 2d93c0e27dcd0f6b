"""The gateway as a client of one or more Tritons."""
