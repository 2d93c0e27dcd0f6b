"""Folders and S3 prefixes behind one interface, for the store and for jobs' sources and targets."""
