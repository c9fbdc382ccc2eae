# The paper's AwA graph: WordNet terms, 50 animals, 85 attributes. Run it in the Animals_with_Attributes2 folder.
labels: classes.txt
max_concepts: 28
exclusive: true
attributes: predicate-matrix-binary.txt
attribute_names: predicates.txt
