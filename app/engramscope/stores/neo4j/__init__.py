"""The Neo4j store. It needs Neo4j 5 or newer, and no APOC."""
