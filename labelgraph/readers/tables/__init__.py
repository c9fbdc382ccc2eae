"""Tables of cells, and the roles of their columns."""
