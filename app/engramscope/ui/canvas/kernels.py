"""The rasteriser's inner loops. They run without the GIL, on pixels of the form 0xAARRGGBB."""

import numpy as np
from numpy.typing import NDArray

from engramscope.layout.compiling import kernel

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]
Bytes = NDArray[np.uint8]
Image = NDArray[np.uint32]

ABSENT, GHOST, SOLID = 0, 1, 2
_OPAQUE, _RED_BLUE, _GREEN = 0xFF000000, 0x00FF00FF, 0x0000FF00


@kernel
def cull(points: Floats, presence: Bytes, width: int, height: int, margin: float) -> tuple[Integers, Bytes]:
    """Returns the nodes in the image, and a byte of flags for every node.

    The low four bits say which edges the node lies beyond, and the high four hold its presence.
    """
    sides = np.empty(len(points), np.uint8)
    nodes, count = np.empty(len(points), np.int32), 0
    for node in range(len(points)):
        x, y = points[node, 0], points[node, 1]
        beyond = (x < -margin) | (x > width + margin) << 1 | (y < -margin) << 2 | (y > height + margin) << 3
        sides[node] = beyond | presence[node] << 4
        nodes[count] = node
        count += (presence[node] > 0) & (beyond == 0)
    return nodes[:count], sides


@kernel
def cull_links(
    points: Floats, sides: Bytes, start: Integers, end: Integers, layer: int, hidden: float, longest: float
) -> tuple[Integers, int, float]:
    """Finds the links of a layer that may cross the image.

    Returns those longer than `hidden`, which their nodes' marks do not cover; the count of all, hidden or
    not; and the total length in pixels of those returned.
    """
    links, shown, count, length = np.empty(len(start) + 1, np.int32), 0, 0, np.float32(0)
    for link in range(len(start)):
        # Unsigned indices spare numba the test for a negative index.
        first, second = np.uint32(start[link]), np.uint32(end[link])
        may_cross = (min(sides[first], sides[second]) >> 4 == layer) & (
            sides[first] & sides[second] & 15 == 0
        )
        span = max(abs(points[first, 0] - points[second, 0]), abs(points[first, 1] - points[second, 1]))
        # These lines avoid branches, which the processor could not predict.
        links[np.uint32(shown)] = link
        is_shown = may_cross & (span > hidden)
        shown += is_shown
        count += may_cross
        length += np.float32(is_shown) * min(span, np.float32(longest))
    return links[:shown], count, float(length)


@kernel
def _mixed(under: int, over: int, weight: int) -> int:
    """Mixes two colours by a weight up to 256. Red and blue are enough bits apart to be mixed together."""
    rest = 256 - weight
    red_blue = ((over & _RED_BLUE) * weight + (under & _RED_BLUE) * rest + 0x800080) >> 8 & _RED_BLUE
    return _OPAQUE | red_blue | ((over & _GREEN) * weight + (under & _GREEN) * rest + 0x8000) >> 8 & _GREEN


@kernel
def draw_links(
    image: Image,
    points: Floats,
    start: Integers,
    end: Integers,
    links: Integers,
    colour: int,
    opacity: float,
    width: float,
    dash: int,
) -> None:
    """Draws antialiased lines, tinting each pixel by how much of it the line covers."""
    rows, columns = image.shape
    pixels = image.reshape(-1)
    for link in links:
        a0, b0 = points[start[link], 0], points[start[link], 1]
        a1, b1 = points[end[link], 0], points[end[link], 1]
        # The loop steps along axis a, on which the line is longer. The other axis is b.
        along, across, a_step, b_step = columns, rows, 1, columns
        if abs(b1 - b0) > abs(a1 - a0):
            a0, b0, a1, b1 = b0, a0, b1, a1
            along, across, a_step, b_step = rows, columns, columns, 1
        if a0 > a1:
            a0, b0, a1, b1 = a1, b1, a0, b0
        slope = (b1 - b0) / max(a1 - a0, 1e-6)
        thickness, strength = width * np.sqrt(1 + slope * slope), opacity * 256
        is_thin = width <= 1.01
        if is_thin:
            # Two pixels a step, darkened to make up for the slant, look like the exact line in half the time.
            thickness, strength = 1.0, min(256.0, strength * thickness)
        for a in range(int(max(0.0, a0 + 0.5)), int(min(along, a1 + 0.5))):
            low = b0 + (a + 0.5 - a0) * slope - thickness / 2
            if low < 0 or low + thickness >= across or (dash and a // dash % 3 == 2):
                continue
            b = int(low)
            place, left, cover = a * a_step + b * b_step, thickness, min(thickness, b + 1 - low)
            if is_thin:
                near, far = np.uint32(place), np.uint32(place + b_step)
                pixels[near] = _mixed(int(pixels[near]), colour, int(cover * strength))
                pixels[far] = _mixed(int(pixels[far]), colour, int((1 - cover) * strength))
                continue
            while left > 1e-3:
                pixels[place] = _mixed(int(pixels[place]), colour, int(cover * strength))
                place, left = place + b_step, left - cover
                cover = min(1.0, left)


@kernel
def note_owners(
    points: Floats,
    nodes: Integers,
    members: NDArray[np.bool_],
    width: int,
    height: int,
    cell: float,
    margin: float,
) -> Integers:
    """Returns a grid over the image and its margin. A cell holds the row + 1 of one member in it, or 0."""
    rows, columns = int((height + 2 * margin) / cell) + 1, int((width + 2 * margin) / cell) + 1
    owners = np.zeros((rows, columns), np.int32)
    for node in nodes.view(np.uint32):
        x, y = (points[node, 0] + margin) / cell, (points[node, 1] + margin) / cell
        if members[node] and 0 <= y < rows and 0 <= x < columns:
            owners[np.uint32(y), np.uint32(x)] = node + 1
    return owners


@kernel
def draw_nodes(
    image: Image, points: Floats, owners: Integers, looks: NDArray[np.uint16], sprites: Image
) -> None:
    """Draws the sprite of each node in the `owners` grid. The sprites' colours are premultiplied."""
    rows, columns = image.shape
    pixels, size = image.reshape(-1), sprites.shape[1]
    for owner in owners.reshape(-1):
        if not owner:
            continue
        node = np.uint32(owner - 1)
        left, top = int(np.rint(points[node, 0])) - size // 2, int(np.rint(points[node, 1])) - size // 2
        look, first, stop = looks[node], max(0, -left), min(size, columns - left)
        for y in range(max(0, -top), min(size, rows - top)):
            for x in range(first, stop):
                place = np.uint32((top + y) * columns + left + x)
                over, under = sprites[look, np.uint32(y), np.uint32(x)], pixels[place]
                rest = 256 - (over >> 24)
                kept = (under & _RED_BLUE) * rest >> 8 & _RED_BLUE | (under & _GREEN) * rest >> 8 & _GREEN
                pixels[place] = _OPAQUE | over + kept


@kernel
def nearest_owner(
    owners: Integers,
    points: Floats,
    cell: float,
    margin: float,
    ratio: float,
    x: float,
    y: float,
    reach: float,
) -> int:
    """Returns the row of the nearest node in `owners` within `reach` of a point on the screen, or -1."""
    x, y, reach = x * ratio, y * ratio, reach * ratio
    best, least = 0, reach * reach
    top, left = int((y + margin - reach) / cell), int((x + margin - reach) / cell)
    span = int(2 * reach / cell) + 2
    for row in range(max(0, top), min(owners.shape[0], top + span)):
        for column in range(max(0, left), min(owners.shape[1], left + span)):
            owner = owners[row, column]
            if owner:
                distance = (points[owner - 1, 0] - x) ** 2 + (points[owner - 1, 1] - y) ** 2
                if distance <= least:
                    best, least = owner, distance
    return best - 1
