"""WordNet: finding, parsing and indexing the database, and the relatedness measures."""
