"""The vocabulary that every other layer speaks: nodes, links, ratings and the Graph."""
