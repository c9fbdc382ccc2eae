"""Mulan's XML file, which names the ARFF attributes that are labels. Labels may nest."""

from xml.etree import ElementTree

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.readers.text.decoding import read_text


def read_mulan_labels(path: PathLike) -> tuple[list[str], list[tuple[str, str]]]:
    """The label names in order, and the (parent, child) pairs among them."""
    try:
        root = ElementTree.fromstring(read_text(path))
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is not valid XML: {error}.") from None
    labels = root.findall(".//{*}label[@name]")
    if not labels:
        raise InputError(f'{path} has no <label name="..."> elements.')
    pairs = [(up.attrib["name"], down.attrib["name"]) for up in labels for down in up.findall("{*}label[@name]")]
    return [label.attrib["name"] for label in labels], pairs
