from labelgraph.readers.samples.formats import read_source
from labelgraph.readers.samples.request import Request


def read_dataset(path):
    return read_source(path, Request())
