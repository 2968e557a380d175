"""Works out ratings, provenance, disputes and dossiers from a Graph, without any I/O."""
