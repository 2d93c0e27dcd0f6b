"""The flags and help of each command. Each imports its implementation only when it runs."""
