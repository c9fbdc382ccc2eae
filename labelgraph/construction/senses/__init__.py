"""From names to WordNet senses: `names` reads them, `candidates` lists the options, and `choice` settles them."""

from labelgraph.construction.senses.choice import choose_senses, sense_of

__all__ = ["choose_senses", "sense_of"]
