"""Where the bundled program starts."""

import os

from engramscope.cli.main import main

# The bundle's own libraries would break the programs that it starts, such as Obsidian. This process
# goes on finding them, because its loader has read the variable already.
os.environ.pop("LD_LIBRARY_PATH", None)
if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
    os.environ["LD_LIBRARY_PATH"] = original

main()
