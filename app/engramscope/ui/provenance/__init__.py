"""The layered diagram of where a node comes from."""
