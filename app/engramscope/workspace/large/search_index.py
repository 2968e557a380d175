"""The optional index that makes searching a large Neo4j database quick, and what a user is told of it."""

from engramscope.stores.neo4j.search_index import INDEX_NAME, IndexState

WHAT_IT_DOES = (
    f"This adds the full-text index {INDEX_NAME} to the database, and changes no record. It takes disk "
    "space, and a little time in each of the agent's writes. Searches find what they do now, except an id, "
    "name or text that is stored as a number or a time."
)
STATE_SENTENCES = {
    IndexState.ABSENT: "There is no search index, so a search of a large database reads every record.",
    IndexState.BUILDING: "Neo4j is still building the search index, so searches read every record.",
    IndexState.READY: "Searches use the index. It leaves out values that are stored as numbers or times.",
    IndexState.FAILED: "The search index has failed, so searches read every record. Create it again.",
}
