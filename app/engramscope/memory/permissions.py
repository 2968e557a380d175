"""Whatever holds a memory's text is made for its user alone, who can share it afterwards."""

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700
