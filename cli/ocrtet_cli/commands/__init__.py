"""The flags and help of each command. Each imports its work only when it runs."""
