"""Where the contradiction between two claims stands, in words."""

from engramscope.memory.times import epoch
from engramscope.memory.values import as_text
from engramscope.memory.vocabulary import LinkType, Resolution
from engramscope.wiki.markdown import inert
from engramscope.wiki.pages.dates import show_day
from engramscope.wiki.pages.site import Site


def standing(site: Site, one: int, other: int, names: tuple[str, str] = ("this claim", "that claim")) -> str:
    start, end, resolution = _deciding_link(site, one, other)
    if resolution is Resolution.UNRESOLVED and not (site.withdrawn[one] or site.withdrawn[other]):
        return "open, with no verdict yet"
    if resolution in (Resolution.UNRESOLVED, Resolution.CLOSED):
        return "closed by a retraction, which is no verdict"
    outcome = "acknowledged, with both left standing"
    if resolution is not Resolution.ACKNOWLEDGED:
        winner = start if resolution is Resolution.FOR_START else end
        outcome = f"settled in favour of {names[winner != one]}"
    link = site.contradictions.get((site.keys[start], site.keys[end]))
    get = (link.properties if link else {}).get
    signature = ", ".join(
        filter(None, [inert(as_text(get("resolved_by"))), show_day(epoch(get("resolved_at")))])
    )
    reason = inert(as_text(get("resolution_reason")))
    return outcome + (signature and f" ({signature})") + (reason and f": “{reason}”")


def _deciding_link(site: Site, one: int, other: int) -> tuple[int, int, Resolution]:
    """Of several links between the pair, an unresolved one counts first, and a verdict before a closing."""
    links, touching = site.graph.links, site.graph.touching(LinkType.CONTRADICTS)
    near, far = sorted((one, other), key=lambda row: touching.degree[row])
    span = slice(touching.offsets[near], touching.offsets[near + 1])
    between = touching.links[span][touching.far[span] == far].tolist()
    link = min(between, key=lambda link: (links.resolution[link], site.keys[links.start[link]]))
    return int(links.start[link]), int(links.end[link]), Resolution(links.resolution[link])
