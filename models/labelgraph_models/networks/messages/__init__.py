"""Messages: from each node's own score to one that has heard from the others."""
