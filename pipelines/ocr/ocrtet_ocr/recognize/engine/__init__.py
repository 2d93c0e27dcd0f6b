"""Run the recogniser: crop lines, batch them in gears, and decode its output to characters."""
