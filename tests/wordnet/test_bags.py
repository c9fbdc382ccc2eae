from labelgraph.wordnet.bags import lemma_counts, terms_of
from labelgraph.wordnet.database import open_wordnet


def test_compounds_are_joined_from_the_left_and_never_across_texts():
    terms = terms_of(["A hot dog bun of the fire", "engine", "", "hot dog days"], open_wordnet())
    found = [(text, terms.vocabulary[number]) for text, number in zip(terms.texts, terms.numbers, strict=True)]
    assert found == [(0, "hot_dog"), (0, "bun"), (0, "fire"), (1, "engine"), (3, "hot_dog"), (3, "days")]


def test_inflected_words_count_for_their_lemma():
    wordnet = open_wordnet()
    counts = lemma_counts(["geese and a goose", "xqzt"], wordnet)
    assert counts[0, wordnet.lemmas["goose"]] == counts.sum() == 2
    assert counts.shape[0] == 2
