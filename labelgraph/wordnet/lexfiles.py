"""The lexicographer files of lexnames(5): WordNet's broadest classes of meaning."""

TOPS, ACT, ANIMAL, ARTIFACT, ATTRIBUTE, BODY, COGNITION, COMMUNICATION, EVENT, FEELING, FOOD, GROUP = range(3, 15)
LOCATION, MOTIVE, OBJECT, PERSON, PHENOMENON, PLANT, POSSESSION, PROCESS, QUANTITY, RELATION = range(15, 25)
SHAPE, STATE, SUBSTANCE, TIME = range(25, 29)
VERBS = tuple(range(29, 44))

THINGS = (ANIMAL, ARTIFACT, BODY, FOOD, OBJECT, PLANT)
TANGIBLE = (*THINGS, PERSON, SUBSTANCE, LOCATION, TOPS)
PURSUITS = (ACT, COGNITION, COMMUNICATION)
"""Where sports, crafts, sciences and arts are filed."""
ACTIONS = (ACT, EVENT, *VERBS)
BODILY_ACTIONS = (ACT, EVENT, 29, 33, 34, 35, 36, 38, 39)
"""Acts, events, and verbs of the body, competition, consumption, contact, creation, motion and perception."""
