"""What a claim keeps from the user's own columns: those of an imported table that are no field of a claim."""

from engramscope.memory.values import Properties, as_list, as_text

OTHER_COLUMN = "column_"
"""This starts the property that keeps an unknown column, so that one called `status` sets no status."""


def own_cells(properties: Properties) -> dict[str, str]:
    """The claim's own cells by heading. Where several rows made the claim, their cells are joined."""
    return {
        name.removeprefix(OTHER_COLUMN): "; ".join(map(as_text, as_list(value)))
        for name, value in sorted(properties.items())
        if name.startswith(OTHER_COLUMN)
    }
