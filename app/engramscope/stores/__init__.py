"""Where a memory is kept: Neo4j, or a SQLite case file. Stores know no rules."""
