"""Claims tables: CSV and TSV, as spreadsheets save them."""
