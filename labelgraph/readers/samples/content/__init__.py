"""What a reader is asked for, and what it returns: features, targets, intervals, splits and the names of rows."""
