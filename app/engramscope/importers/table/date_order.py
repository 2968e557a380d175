"""Settles the order of day, month and year from a whole column."""

import re
from collections.abc import Mapping

from engramscope.importers.reading import DateOrder, NeedsChoice, Reading
from engramscope.importers.table.dates import ORDERS, read_date
from engramscope.memory.errors import UserError
from engramscope.memory.wording import listed, quoted

_RESPELL = "write it like 2026-04-13 or 2026-04-13 09:30+02:00"
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d\d")
_DASHED = re.compile(r"\d\d-\d\d?-\d\d?\b")


def settle_order(cells: Mapping[str, int], reading: Reading) -> DateOrder:
    """From each distinct date, with the line on which it first stands."""
    chosen = reading.options.date_order
    possible = [chosen] if chosen else list(ORDERS)
    clue = f"the dates were said to be {ORDERS[chosen]}" if chosen else ""
    assumptions: dict[str, str] = {}
    for cell, line in cells.items():
        where = f"The date {quoted(cell)} on line {line:,} of {reading.name}"
        readings, assumption = read_date(cell)
        if not readings:
            raise NeedsChoice(
                f"{where} cannot be read",
                f"{_RESPELL}, or keep the column as text with --column date=",
                f"{_RESPELL}, or set Date to None",
            )
        fitting = [order for order in possible if order in readings]
        if not fitting:
            orders = listed([ORDERS[order] for order in readings], "or")
            raise UserError(f"{where} is {orders}, but {clue}; write them all one way.")
        if fitting != possible:
            possible, clue = fitting, f"{quoted(cell)} on line {line:,} is not"
        if assumption:
            assumptions.setdefault(assumption, cell)
    for assumption, cell in assumptions.items():
        reading.warnings.append(f"Dates in {reading.name} such as {quoted(cell)} were read {assumption}.")
    return _only_order(cells, possible, reading)


def _only_order(cells: Mapping[str, int], possible: list[DateOrder], reading: Reading) -> DateOrder:
    def doubtful(orders: list[DateOrder]) -> list[str]:
        return [cell for cell in cells if len({read_date(cell).by_order[order] for order in orders}) > 1]

    open_to_doubt = doubtful(possible)
    if not open_to_doubt:
        return possible[0]
    # By custom, dots put the day first, and only dashes can put a two-digit year first.
    if "dmy" in possible and all(map(_DOTTED.match, open_to_doubt)):
        possible = ["dmy"]
    elif not any(map(_DASHED.match, open_to_doubt)):
        possible = [order for order in possible if order != "ymd"]
    if still := doubtful(possible):
        orders = listed([ORDERS[order] for order in possible], "or")
        raise NeedsChoice(
            f"The date {quoted(still[0])} on line {cells[still[0]]:,} of {reading.name} could be {orders}",
            "say which with " + listed([f"--date-order {order}" for order in possible], "or"),
            "choose the date order",
        )
    example, order = quoted(open_to_doubt[0]), ORDERS[possible[0]]
    reading.warnings.append(f"Dates in {reading.name} such as {example} were read {order}.")
    return possible[0]
