"""Reads claims tables from CSV, TSV, workbooks and flat JSON lists."""
