"""Label lists and taxonomies. `labels.py` and `formats.py` hold their tables of formats; the other files read one."""
