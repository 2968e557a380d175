"""Keeps a memory on a Neo4j server, without APOC. `failures.OLDEST_VERSION` is the oldest that will do."""
