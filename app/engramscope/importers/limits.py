"""Limits how much a file may hold. docs/inputs.md states the same figures."""

FILE_BYTES = 32 * 10**9
TABLE_BYTES = 500 * 10**6
"""A table has a lower limit, because its claims are held in memory until its last row has been read."""
TABLE_WORDS = "500 MB for a table"
TABLE_ROWS = 1_100_000
"""A spreadsheet ends at 1,048,576."""
TABLE_COLUMNS = 16_384
TABLE_CELLS = 100_000_000
"""Empty cells count too. calamine has the same limit for a workbook."""
RECORD_CHARACTERS = 16_000_000
"""This limits one line of a table, or one JSON record."""
TEXT_CHARACTERS = 4_000_000
NAME_CHARACTERS = 1_000
"""This limits a label, a link type or a property's name."""
NESTING = 100
DOCUMENT_CHARACTERS = 500_000
"""A model is given at most a short book to read, with more claims than anyone would review."""
