"""Where a memory is kept: Neo4j, or a SQLite case file. A store only stores; the rules are elsewhere."""
