"""Cells of a CSV file that stay text in a spreadsheet, and come back as they were."""

_FORMULA_MARKS = tuple("=+-@＝＋－＠")


def guarded(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    is_risky = cell.lstrip().startswith(_FORMULA_MARKS) or cell.startswith(tuple("\t\r\n'"))
    return f"'{cell}" if is_risky else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell and guarded(cell[1:]) == cell else cell
