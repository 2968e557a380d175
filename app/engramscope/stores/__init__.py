"""Keeps a memory in Neo4j or in a SQLite case file. A store only stores; the rules are elsewhere."""
