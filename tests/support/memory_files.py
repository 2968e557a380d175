"""A memory file, the case file that was made from it, and the ways in which both change."""

import json

from engramscope.workspace.files.imports import import_files
from engramscope.workspace.workspace import Workspace
from engramscope.workspace.write_back.writing import plan_write_back, write_back
from tests.support.correcting import do, undo


def entity(name, *observations, **more):
    return {"type": "entity", "name": name, "entityType": "person", "observations": [*observations], **more}


def relation(start, verb, end, **more):
    return {"type": "relation", "from": start, "to": end, "relationType": verb, **more}


def as_lines(*records):
    return "\n".join(json.dumps(each, separators=(",", ":"), ensure_ascii=False) for each in records)


class MemoryFile:
    def __init__(self, path, content=None):
        self.path, self.case = path, path.with_name(f"{path.stem}.engram")
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.take_in()
        self.workspace = Workspace.open(self.case)

    def take_in(self):
        return import_files(self.case, [self.path])

    @property
    def text(self):
        return self.path.read_bytes().decode()

    @property
    def records(self):
        return [json.loads(line) for line in self.text.splitlines()]

    @property
    def keys(self):
        graph = self.workspace.load().graph
        return {graph.text(row): graph.key(row) for row in range(len(graph))}

    def do(self, action, text, /, **payload):
        if action in ("retract", "contest", "replace", "supersede", "reinstate"):
            payload["reason"] = "Checked"
        return do(self.workspace, action, self.keys.get(text, text), **payload)

    def undo(self, entry=None):
        return undo(self.workspace, entry)

    def plan(self):
        return plan_write_back(self.workspace.store, self.path)

    def save(self):
        return write_back(self.workspace.store, self.path)
