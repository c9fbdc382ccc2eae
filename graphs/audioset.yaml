# AudioSet's 527 labels in its ontology. Add --annotations with the training set for learned edges.
taxonomy: ontology.json
labels: class_labels_indices.csv
