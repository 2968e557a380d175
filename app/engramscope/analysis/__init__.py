"""Pure functions of a Graph: ratings, provenance, disputes and dossiers."""
