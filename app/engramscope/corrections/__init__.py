"""A request becomes a ChangeSet: the actions, the cascade and the inverse. Nothing here does I/O."""
