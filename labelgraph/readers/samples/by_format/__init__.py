"""The readers that `formats.py` lists."""
