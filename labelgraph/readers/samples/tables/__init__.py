"""Tables of any format: the role of each column, and the features and targets that follow from the roles."""
