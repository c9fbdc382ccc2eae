"""What follows from the graph, in numpy: implied targets, contradictions, node scores and answers."""
