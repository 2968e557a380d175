"""Reads the cells that a claim keeps from the user's own columns, and guards cells against formulas."""

from engramscope.memory.values import Properties, as_list, as_text

OTHER_COLUMN = "column_"
"""An unknown column's property has this prefix, so that a column called `status` sets no status."""
_FORMULA_MARKS = tuple("=+-@＝＋－＠")


def own_cells(properties: Properties) -> dict[str, str]:
    """Returns the claim's cells from the user's own columns, by heading. Those of several rows are joined."""
    return {
        name.removeprefix(OTHER_COLUMN): "; ".join(map(as_text, as_list(value)))
        for name, value in sorted(properties.items())
        if name.startswith(OTHER_COLUMN)
    }


def guarded(cell: str) -> str:
    """Puts an apostrophe before a text that a spreadsheet might otherwise run as a formula."""
    is_risky = cell.lstrip().startswith(_FORMULA_MARKS) or cell.startswith(tuple("\t\r\n'"))
    return f"'{cell}" if is_risky else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell and guarded(cell[1:]) == cell else cell
