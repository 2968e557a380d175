"""The list of entities, and the dossier of each."""
