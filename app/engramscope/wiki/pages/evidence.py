"""The chain from a claim to its sources and on to their roots."""

from engramscope.analysis.bases import MOST_SOURCES
from engramscope.analysis.independence import CITATION_HOPS
from engramscope.memory.vocabulary import LinkType
from engramscope.wiki.markdown import blocks
from engramscope.wiki.pages.site import Site

_MOST_CITATIONS = 30


def source_chains(site: Site, sources: list[int], total: int = 0) -> str:
    """`total` is how many there are, where `sources` are only the best."""
    if not sources:
        return "The memory records no source for it."
    shown = site.best_first(sources)[:MOST_SOURCES]
    chains = "\n".join(f"- {site.entry(source)}{citation_chain(site, source)}" for source in shown)
    more = max(total, len(sources)) - len(shown)
    return blocks(chains, f"And {more:,} more." if more else "")


def citation_chain(site: Site, source: int) -> str:
    """Lines to nest under the source's own. Many claims share a source, so each chain is worked out once."""
    if source not in site.citations:
        lines: list[str] = []
        _follow(site, source, 1, {source}, lines)
        if len(lines) > _MOST_CITATIONS:
            lines[_MOST_CITATIONS:] = ["\n\t- and further citations"]
        site.citations[source] = "".join(lines)
    return site.citations[source]


def _follow(site: Site, source: int, depth: int, seen: set[int], lines: list[str]) -> None:
    indent = "\n" + "\t" * depth
    for cited in site.linked(source, LinkType.CITES):
        if len(lines) > _MOST_CITATIONS:
            return
        cites_on = bool(site.linked(cited, LinkType.CITES))
        remark = " (see above)" if cites_on and cited in seen else "" if cites_on else " (root)"
        lines.append(f"{indent}- cites {site.entry(cited)}{remark}")
        if cited not in seen and depth < CITATION_HOPS:
            seen.add(cited)
            _follow(site, cited, depth + 1, seen, lines)
