"""Give each line to the recogniser for its script. Start at `routing.py`."""
