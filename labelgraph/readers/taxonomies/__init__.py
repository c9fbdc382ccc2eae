"""Label lists and taxonomies.

`labels.py` and `formats.py` hold their tables of formats, whose readers are in `tables/` and `documents/`.
"""
