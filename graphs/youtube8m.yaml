# The paper's YouTube-8M graph: verticals and entities. Add --annotations with the training shards for learned edges.
taxonomy: vocabulary.csv
layers: [Vertical, Name]
