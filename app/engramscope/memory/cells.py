"""A table's cells: those that a claim keeps from the user's own columns, and how any stays text."""

from engramscope.memory.values import Properties, as_list, as_text

OTHER_COLUMN = "column_"
"""This starts the property that keeps an unknown column, so that one called `status` sets no status."""
_FORMULA_MARKS = tuple("=+-@＝＋－＠")


def own_cells(properties: Properties) -> dict[str, str]:
    """The claim's own cells by heading. Where several rows made the claim, their cells are joined."""
    return {
        name.removeprefix(OTHER_COLUMN): "; ".join(map(as_text, as_list(value)))
        for name, value in sorted(properties.items())
        if name.startswith(OTHER_COLUMN)
    }


def guarded(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    is_risky = cell.lstrip().startswith(_FORMULA_MARKS) or cell.startswith(tuple("\t\r\n'"))
    return f"'{cell}" if is_risky else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell and guarded(cell[1:]) == cell else cell
