"""Reads bytes as a user's file, with a fixed time of import."""

from engramscope.importers.files import read_graph_file
from engramscope.importers.reading import Reading, ReadOptions
from engramscope.memory.errors import UserError
from engramscope.memory.records import Link, Node
from engramscope.memory.times import parse_time
from engramscope.memory.values import encode, plain
from tests.support.memories import DATA

SAMPLES = {path.name: path.read_bytes() for path in sorted((DATA / "inputs").iterdir())}
STAMP = parse_time("2000-01-01T00:00:00Z")


class Read:
    def __init__(self, folder, content, **options):
        path = folder / "input"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        reading = Reading(path.name, ReadOptions(**options), STAMP)
        self.records = list(read_graph_file(path, reading=reading))
        self.skipped, self.warnings = reading.skipped, reading.warnings
        self.nodes = {record.key: record for record in self.records if isinstance(record, Node)}
        self.links = [record for record in self.records if isinstance(record, Link)]

    def node(self, text):
        (found,) = [node for node in self.nodes.values() if node.text == text]
        return plain(found.properties)

    def routes(self, label):
        ends = ((link.start, link.end) for link in self.links if link.label == label)
        return [(self.nodes[start].text, self.nodes[end].text) for start, end in ends]

    @property
    def graph(self):
        """Without the keys, which mean something only within the file."""
        nodes = {key: encode([sorted(n.labels), n.properties]) for key, n in self.nodes.items()}
        links = [
            (nodes[each.start], each.label, nodes[each.end], encode(each.properties)) for each in self.links
        ]
        return sorted(nodes.values()), sorted(links)


def gives_a_graph_or_a_sentence(folder, content):
    try:
        read = Read(folder, content)
    except UserError as error:
        sentences = [str(error)]
        assert "input" in sentences[0]
    else:
        sentences = [*read.skipped, *read.warnings]
        assert read.records
        assert all(encode(record.properties).encode() for record in read.records)
    for sentence in sentences:
        assert sentence.encode().endswith(b".")
        assert "\n" not in sentence
        assert len(sentence) < 1000
