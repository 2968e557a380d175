"""The rules again, as naively as they can be put, over a dump. Nothing here calls the product."""

import json

CLAIM_STATUSES, DERIVED_STATUSES = ("active", "contested", "retracted"), ("active", "contested", "dissolved")
CLAIM = {"content", "ingested_at"}
TEMPORAL = CLAIM | {"occurred_at", "temporal_precision"}
DERIVED = {"content", "derivation_depth", "derivation_run_id", "derived_at"}
SHAPES = {
    "Fact Memory": (CLAIM, CLAIM_STATUSES),
    "Memory Observation": (CLAIM | {"observed_at"}, CLAIM_STATUSES),
    "Event Memory Temporal": (TEMPORAL, CLAIM_STATUSES),
    "Decision Memory Temporal": (TEMPORAL, CLAIM_STATUSES),
    "Memory Outcome Temporal": (TEMPORAL, CLAIM_STATUSES),
    "Derived Memory Pattern": (DERIVED, DERIVED_STATUSES),
    "Concept Derived Memory": (DERIVED, DERIVED_STATUSES),
    "Derived Memory Rule": (DERIVED, DERIVED_STATUSES),
    "Agent Memory": ({"name", "aliases", "type"}, (None,)),
    "Artifact Memory": ({"name", "type"}, (None,)),
    "Memory Source": ({"type", "reliability", "ingested_at"}, (None, "active", "retracted")),
}
TYPES = {
    "Agent Memory": ("person", "organization", "system", "ai_agent"),
    "Artifact Memory": ("document", "file", "recording", "physical_object"),
}
WITHDRAWN = ("retracted", "dissolved")


class Dumped:
    def __init__(self, lines):
        records = [json.loads(line) for line in lines]
        nodes = [record for record in records if record["type"] == "node" and "Memory" in record["labels"]]
        ids = {node["id"]: node["properties"]["id"] for node in nodes}
        self.nodes = {ids[node["id"]]: node["properties"] for node in nodes}
        own = (record["properties"] for record in records if "EngramscopeRecord" in record.get("labels", ()))
        self.words = {record["id"]: record.get("kept_withheld_content") for record in own}
        self.labels = {ids[node["id"]]: " ".join(sorted(node["labels"])) for node in nodes}
        self.links = [
            (ids[record["start"]["id"]], record["label"], ids[record["end"]["id"]], record["properties"])
            for record in records
            if record["type"] == "relationship"
        ]

    def status(self, key):
        return self.nodes[key].get("status")

    def is_retired(self, key):
        is_past = "superseded_by" in self.nodes[key] and "retracted_successor" not in self.nodes[key]
        return self.status(key) in WITHDRAWN or is_past

    def ends(self, key, label):
        return {end for start, found, end, _ in self.links if (start, found) == (key, label)}

    def having(self, statuses):
        return [key for key, labels in self.labels.items() if SHAPES[labels][1] == statuses]

    def called_for(self, key):
        below = self.ends(key, "DERIVED_FROM")
        while further := {end for each in below for end in self.ends(each, "DERIVED_FROM")} - below:
            below |= further
        claims = [self.status(each) != "active" for each in below if "Derived" not in self.labels[each]]
        if claims and all(claims):
            return "dissolved"
        return "contested" if any(self.status(each) != "active" for each in below - {key}) else "active"

    def assert_obeys_the_cascade(self):
        for key in self.having(DERIVED_STATUSES):
            found, due = self.status(key), self.called_for(key)
            if self.nodes[key].get("status_cause") == "cascade":
                assert found == due != "active", key
            assert DERIVED_STATUSES.index(found) >= DERIVED_STATUSES.index(due), key
        for key in self.having(CLAIM_STATUSES):
            orphaned = {self.status(source) for source in self.ends(key, "SOURCED_FROM")} == {"retracted"}
            assert self.status(key) == "retracted" or not orphaned, key
            assert orphaned or self.nodes[key].get("status_cause") != "source", key
        for start, label, end, link in self.links:
            if label == "CONTRADICTS":
                withdrawn = self.is_retired(start) or self.is_retired(end)
                assert link["resolution_status"] != "unresolved" or not withdrawn, (start, end)
                assert link.get("resolved_by") != "engramscope:retraction" or withdrawn, (start, end)

    def assert_engramcp_can_read_it(self):
        for key, node in self.nodes.items():
            required, statuses = SHAPES[self.labels[key]]
            assert required | {"id", "created_at", "updated_at"} <= node.keys(), key
            assert node.get("status") in statuses, key
            assert self.labels[key] not in TYPES or node["type"] in TYPES[self.labels[key]], key
            assert node.get("content") != "" or (self.words[node["words_in"]] and self.is_retired(key)), key
            assert "withheld_content" not in node, key
