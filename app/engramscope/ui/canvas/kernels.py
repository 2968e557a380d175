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
def cull(
    points: Floats, presence: Bytes, start: Integers, end: Integers, width: int, height: int, margin: float
) -> tuple[Integers, Integers, Bytes]:
    """The nodes in the image, the links that may cross it, and the presence of each such link."""
    sides = np.empty(len(points), np.uint8)
    nodes, node_count = np.empty(len(points), np.int32), 0
    for node in range(len(points)):
        x, y = points[node, 0], points[node, 1]
        beyond = (x < -margin) | (x > width + margin) << 1 | (y < -margin) << 2 | (y > height + margin) << 3
        sides[node] = beyond | presence[node] << 4
        if presence[node] and not beyond:
            nodes[node_count] = node
            node_count += 1
    links, presences, link_count = np.empty(len(start), np.int32), np.empty(len(start), np.uint8), 0
    for link in range(len(start)):
        first, second = sides[start[link]], sides[end[link]]
        least = min(first >> 4, second >> 4)
        if least and not first & second & 15:
            links[link_count], presences[link_count] = link, least
            link_count += 1
    return nodes[:node_count], links[:link_count], presences[:link_count]


@kernel
def by_stroke(
    links: Integers, presences: Bytes, layer: int, strokes: Bytes, kinds: int
) -> tuple[Integers, Integers]:
    """One layer's links in the order of their strokes, and where each stroke's run begins."""
    bounds = np.zeros(kinds + 1, np.int32)
    for place in range(len(links)):
        if presences[place] == layer:
            bounds[strokes[links[place]] + 1] += 1
    for stroke in range(kinds):
        bounds[stroke + 1] += bounds[stroke]
    ordered, free = np.empty(bounds[kinds], np.int32), bounds.copy()
    for place in range(len(links) if bounds[kinds] else 0):
        if presences[place] == layer:
            stroke = strokes[links[place]]
            ordered[free[stroke]] = links[place]
            free[stroke] += 1
    return ordered, bounds


@kernel
def _mixed(under: int, over: int, weight: int) -> int:
    """`weight` runs to 256. Red and blue are far enough apart to be mixed in one go."""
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
    """Antialiased lines: a pixel is tinted by how much of it the line covers."""
    rows, columns = image.shape
    pixels = image.reshape(-1)
    for link in links:
        a0, b0, a1, b1 = (
            points[start[link], 0],
            points[start[link], 1],
            points[end[link], 0],
            points[end[link], 1],
        )
        # The walk is along a, the longer axis, and across b.
        along, across, a_step, b_step = columns, rows, 1, columns
        if abs(b1 - b0) > abs(a1 - a0):
            a0, b0, a1, b1 = b0, a0, b1, a1
            along, across, a_step, b_step = rows, columns, columns, 1
        if a0 > a1:
            a0, b0, a1, b1 = a1, b1, a0, b0
        slope = (b1 - b0) / max(a1 - a0, 1e-6)
        thickness, strength = width * np.sqrt(1 + slope * slope), opacity * 256
        if width <= 1:
            # Two pixels a step, darkened to make up for the slant, look the same and take half as long.
            thickness, strength = 1.0, min(256.0, strength * thickness)
        for a in range(int(max(0.0, a0 + 0.5)), int(min(along, a1 + 0.5))):
            low = b0 + (a + 0.5 - a0) * slope - thickness / 2
            if low < 0 or low + thickness >= across or (dash and a // dash % 3 == 2):
                continue
            b = int(low)
            place, left, cover = a * a_step + b * b_step, thickness, min(thickness, b + 1 - low)
            while left > 1e-3:
                pixels[place] = _mixed(int(pixels[place]), colour, int(cover * strength))
                place, left = place + b_step, left - cover
                cover = min(1.0, left)


@kernel
def draw_nodes(
    image: Image,
    points: Floats,
    nodes: Integers,
    presence: Bytes,
    layer: int,
    looks: NDArray[np.uint16],
    sprites: Image,
    opacity: float,
) -> None:
    """Stamps the sprites of one layer's nodes. Their colours are not premultiplied."""
    rows, columns = image.shape
    size, strength = sprites.shape[1], int(opacity * 257)
    stamped = np.zeros(image.shape, np.bool_)
    for node in nodes:
        if presence[node] != layer:
            continue
        across, down = int(np.rint(points[node, 0])), int(np.rint(points[node, 1]))
        if 0 <= down < rows and 0 <= across < columns:
            # Of nodes on one pixel only one could be seen.
            if stamped[down, across]:
                continue
            stamped[down, across] = True
        left, top, look = across - size // 2, down - size // 2, looks[node]
        for y in range(max(0, -top), min(size, rows - top)):
            for x in range(max(0, -left), min(size, columns - left)):
                pixel = int(sprites[look, y, x])
                if pixel >> 24:
                    under = int(image[top + y, left + x])
                    image[top + y, left + x] = _mixed(under, pixel, ((pixel >> 24) * strength + 128) >> 8)


@kernel
def note_owners(owners: Integers, points: Floats, nodes: Integers, can_pick: NDArray[np.bool_]) -> None:
    """Marks the pixel at each node's centre with its row plus one."""
    for node in nodes:
        x, y = int(np.floor(points[node, 0])), int(np.floor(points[node, 1]))
        if can_pick[node] and 0 <= y < owners.shape[0] and 0 <= x < owners.shape[1]:
            owners[y, x] = node + 1


@kernel
def nearest_owner(owners: Integers, x: float, y: float, reach: float) -> int:
    """The row of the nearest node within reach, or -1."""
    best, least = 0, reach * reach
    for row in range(max(0, int(y - reach)), min(owners.shape[0], int(y + reach) + 1)):
        for column in range(max(0, int(x - reach)), min(owners.shape[1], int(x + reach) + 1)):
            distance = (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2
            if owners[row, column] and distance <= least:
                best = owners[row, column]
                least = distance
    return best - 1
