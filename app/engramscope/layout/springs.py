"""Defines the force model that the simulations for small, middling and large graphs share.

Nodes repel as 1/distance, links are springs, and gravity keeps loosely attached parts close.
Kernels freeze these values, and numba does not notice edits here: clear its cache after changing one.
"""

from engramscope.layout.geometry import Floats

REPULSION = 0.1
GRAVITY = 0.04
# Links yield beyond this many times the root of their ends' degrees, about the radius those neighbours
# need. So a stray link does not drag a node out of its community, while a hub still holds its own.
SLACK = 2.0
# This share of a spring never yields, which keeps distances across the picture meaningful.
FIRM_SHARE = 0.15
# Links between well-connected nodes are weaker, by the lesser degree to this power, to open dense regions.
DENSE_WEAKENING = 0.1
# Inertia is added to a node's stiffness, to keep its steps stable under repulsion.
INERTIA = 0.3
MOMENTUM = 0.8
SOFTENING = 0.01


def firmness(stretch: Floats) -> Floats:
    """Returns the share of its strength that a link keeps when it is `stretch` times as long as its slack."""
    return FIRM_SHARE + (1 - FIRM_SHARE) / (1 + stretch)


def pace_at(step: int, steps: int) -> float:
    return min(1.0, 0.1 + 2.5 * (1 - step / steps))
