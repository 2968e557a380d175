"""Files that come in or are made: imports, snapshots and new case files."""
