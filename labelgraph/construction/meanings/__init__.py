"""What the nodes of a graph mean: their words, their synsets, and how related those are."""
