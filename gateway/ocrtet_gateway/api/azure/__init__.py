"""A drop-in for Azure Document Intelligence 2024-11-30. Each analysis is a job of one file."""
