"""Lists the entities, and shows the dossier of each."""
