"""Readers of graph files, one for each format. Each yields nodes and links whose keys are the file's own."""
