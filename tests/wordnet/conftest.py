import nltk
import pytest
from nltk.corpus.reader import WordNetCorpusReader

from labelgraph.wordnet.locate import find_wordnet
from labelgraph.wordnet.parse import COUNTS_FILE, REQUIRED_FILES


@pytest.fixture(scope="module")
def nltk_wordnet(tmp_path_factory):
    """NLTK's reader on a private copy of our WordNet, with the file that Debian's copy lacks."""
    root = tmp_path_factory.mktemp("nltk_data")
    folder, source = root / "corpora/wordnet", find_wordnet()
    folder.mkdir(parents=True)
    for name in (*REQUIRED_FILES, COUNTS_FILE):
        (folder / name).write_bytes((source / name).read_bytes())
    (folder / "lexnames").write_text("".join(f"{number:02} file{number} 1\n" for number in range(45)))
    (folder / "index.sense").touch()
    nltk.data.path.insert(0, str(root))
    reader = WordNetCorpusReader(str(folder), None)
    yield reader
    nltk.data.path.remove(str(root))
