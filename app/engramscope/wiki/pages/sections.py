"""Composes the sections that several types of page have in common."""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from engramscope.analysis.bases import MOST_SOURCES
from engramscope.analysis.independence import CITATION_HOPS
from engramscope.memory.records import ending
from engramscope.memory.times import epoch, show_day
from engramscope.memory.values import as_list, as_text
from engramscope.memory.vocabulary import Cause, LinkType, Resolution, Status
from engramscope.memory.wording import counted, listed
from engramscope.wiki.markdown import and_more, blocks, bullets, callout, inert, section
from engramscope.wiki.pages.site import Site
from engramscope.wiki.request import HistoryLine

RELATIONS = {
    LinkType.CONCERNS: ("About", "Subject of"),
    LinkType.MENTIONS: ("Mentions", "Mentioned in"),
    LinkType.DECIDED_BY: ("Decided by", "Decided"),
    LinkType.OBSERVED_BY: ("Observed by", "Observed"),
    LinkType.PARTICIPATED_IN: ("Took part in", "Involved"),
    LinkType.SUPPORTS: ("Supports", "Supported by"),
    LinkType.CAUSED_BY: ("Caused by", "Caused"),
    LinkType.LEADS_TO: ("Led to", "Resulted from"),
    LinkType.PRECEDED: ("Came before", "Came after"),
    LinkType.FOLLOWED: ("Came after", "Came before"),
    LinkType.DERIVED_FROM: ("Derived from", "Basis of"),
    LinkType.GENERALIZES: ("Generalises", "Instance of"),
    LinkType.INSTANCE_OF: ("Instance of", "Generalises"),
    LinkType.POSSIBLY_SAME_AS: ("Possibly the same as", "Possibly the same as"),
    LinkType.MERGED_FROM: ("Merged from", "Merged into"),
    LinkType.SOURCED_FROM: ("Sourced from", "Source of"),
    LinkType.CITES: ("Cites", "Cited by"),
    LinkType.CONTRADICTS: ("Contradicts", "Contradicts"),
    LinkType.UNKNOWN: ("Linked to", "Linked from"),
}
"""Each link type has one label for the page at its start, and one for the page at its end."""

_PLACE = {
    (int(type_), outgoing): (place, words[not outgoing])
    for place, (type_, words) in enumerate(RELATIONS.items())
    for outgoing in (True, False)
}
_FEW = 3
_MOST_HISTORY, _MOST_CITATIONS = 200, 30


def status_callout(site: Site, row: int) -> str:
    return blocks(_past_callout(site, row), _doubt_callout(site, row))


def _past_callout(site: Site, row: int) -> str:
    if not site.graph.superseded[row] or site.withdrawn[row]:
        return ""
    until, later = show_day(site.graph.nodes.valid_until[row]), site.successor(row)
    is_stated = bool(until and site.graph.nodes.end_is_stated[row])
    return callout(
        "info",
        f"Past: this {'was' if is_stated else 'is'} {ending(until, is_stated=is_stated)}",
        later and f"It was superseded by {later}.",
        inert(site.remark(site.stored(row).get("supersede_reason"), row)),
    )


def _doubt_callout(site: Site, row: int) -> str:
    status = site.graph.status(row)
    if status < Status.CONTESTED:
        return ""
    get = site.stored(row).get
    is_contested = status is Status.CONTESTED
    reason = inert(site.remark(get("contest_reason" if is_contested else "retract_reason"), row))
    if not reason and get("status_cause") == Cause.CASCADE:
        reason = f"{'Some' if is_contested else 'All'} of what it rests on is contested or retracted."
    elif not reason and get("status_cause") == Cause.SOURCE:
        reason = "Its last source was retracted."
    day = show_day(epoch(get("contested_at" if is_contested else "retracted_at")))
    heading = str(status).title() + (day and f" on {day}")
    if not is_contested:
        return callout("danger", f"{heading}: do not rely on this", reason)
    earlier = (
        f"Earlier: {inert(site.remark(text, row))}" for text in as_list(get("earlier_contest_reasons"))
    )
    return callout("warning", heading, reason, *earlier)


def connections(site: Site, row: int, shown_elsewhere: Collection[tuple[LinkType, bool]]) -> str:
    groups: dict[str, dict[int, None]] = {}
    neighbours = site.neighbours(row)
    for way in sorted(neighbours, key=_PLACE.__getitem__):
        if way not in shown_elsewhere:
            groups.setdefault(_PLACE[way][1], {}).update(dict.fromkeys(neighbours[way]))
    lines, long_lists = [], []
    for words, rows in groups.items():
        if len(rows) > _FEW:
            long_lists.append(section(words, site.listing(site.best_first(rows)), level=3))
        else:
            lines += [
                f"{words}: {site.entry(far)}" for far in rows if site.paged[far] or not site.withdrawn[far]
            ]
    return section("Connections", bullets(lines), *long_lists)


def notes_and_history(site: Site, row: int, claims: Sequence[int] = ()) -> str:
    """Lists the notes on a node, and the corrections to it and to `claims`, which are in its dossier."""
    notes = as_list(site.stored(row).get("annotations"))
    steps = (line for each in (row, *claims) for line in site.history.get(site.keys[each], ()))
    history = sorted(dict.fromkeys(steps), key=lambda line: line.at)
    lines = (_history_line(site, line) for line in history[-_MOST_HISTORY:])
    omitted = len(history) - _MOST_HISTORY
    earlier = f"{omitted:,} earlier ones are not shown." if omitted > 0 else ""
    return blocks(
        section("Annotations", bullets(_annotation(site, row, note) for note in notes)),
        section("Correction history", earlier, bullets(lines)),
    )


def _history_line(site: Site, line: HistoryLine) -> str:
    about = site.graph.rows_of(line.keys).tolist()
    reason = line.reason and f" — “{inert(site.remark(line.reason, *about))}”"
    return site.quoting(_signed(line.at, line.author, site.remark(line.summary, *about)), about) + reason


def _annotation(site: Site, row: int, stored: object) -> str:
    try:
        found = json.loads(as_text(stored))
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict) or "note" not in found:
        return inert(site.remark(stored, row))
    return _signed(epoch(found.get("at")), as_text(found.get("author")), site.remark(found["note"], row))


def _signed(at: float, author: str, text: str) -> str:
    signature = ", ".join(filter(None, [show_day(at), inert(author)]))
    return f"{signature}: {inert(text)}" if signature else inert(text)


def facts(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def labelled(label: str, value: object) -> str:
    text = inert(as_text(value))
    return text and f"{label} {text}"


def troubles(site: Site, claims: list[int]) -> str:
    """Counts the contested and withdrawn claims in a sentence with a leading space, or returns ""."""
    statuses = site.graph.nodes.status[claims].tolist()
    counts = [
        f"{counted(statuses.count(status), 'is', 'are')} {status}"
        for status in (Status.CONTESTED, Status.RETRACTED, Status.DISSOLVED)
        if status in statuses
    ]
    return f" Of these, {listed(counts)}." if counts else ""


def verdict(site: Site, one: int, other: int, names: tuple[str, str] = ("this claim", "that claim")) -> str:
    """Says how the contradiction between two claims stands."""
    start, end, resolution = _deciding_link(site, one, other)
    if resolution is Resolution.UNRESOLVED and not site.graph.retired[[one, other]].any():
        return "open, with no verdict yet"
    if resolution in (Resolution.UNRESOLVED, Resolution.CLOSED):
        if not (site.withdrawn[one] or site.withdrawn[other]) and site.graph.superseded[[one, other]].any():
            return "closed, because one of them is past"
        return "closed by a retraction, which is no verdict"
    outcome = "acknowledged, with both left standing"
    if resolution is not Resolution.ACKNOWLEDGED:
        winner = start if resolution is Resolution.FOR_START else end
        outcome = f"settled in favour of {names[winner != one]}"
    link = site.contradictions.get((site.keys[start], site.keys[end]))
    get = (link.properties if link else {}).get
    who, day = inert(as_text(get("resolved_by"))), show_day(epoch(get("resolved_at")))
    signature = ", ".join(filter(None, [who, day]))
    reason = inert(site.remark(get("resolution_reason"), one, other))
    return outcome + (signature and f" ({signature})") + (reason and f": “{reason}”")


def _deciding_link(site: Site, one: int, other: int) -> tuple[int, int, Resolution]:
    """Of several links between the pair, an unresolved one counts first, and a verdict before a closing."""
    links, touching = site.graph.links, site.graph.touching(LinkType.CONTRADICTS)
    near, far = sorted((one, other), key=lambda row: touching.degree[row])
    span = slice(touching.offsets[near], touching.offsets[near + 1])
    between = touching.links[span][touching.far[span] == far].tolist()
    link = min(between, key=lambda link: (links.resolution[link], site.keys[links.start[link]]))
    return int(links.start[link]), int(links.end[link]), Resolution(links.resolution[link])


def source_chains(site: Site, sources: list[int], total: int = 0) -> str:
    """Lists the sources with their citation chains. If `sources` is only the best few, `total` counts all."""
    if not sources:
        return "The memory records no source for it."
    shown = site.best_first(sources)[:MOST_SOURCES]
    chains = "\n".join(f"- {site.entry(source)}{_citation_chain(site, source)}" for source in shown)
    return blocks(chains, and_more(max(total, len(sources)) - len(shown)))


def _citation_chain(site: Site, source: int) -> str:
    lines = list(islice(_citation_lines(site, source, 1, {source}), _MOST_CITATIONS + 1))
    if len(lines) > _MOST_CITATIONS:
        lines[-1] = "\n\t- and further citations"
    return "".join(lines)


def _citation_lines(site: Site, source: int, depth: int, seen: set[int]) -> Iterator[str]:
    indent = "\n" + "\t" * depth
    for cited in site.linked(source, LinkType.CITES):
        cites_on = bool(site.linked(cited, LinkType.CITES))
        remark = " (see above)" if cites_on and cited in seen else "" if cites_on else " (root)"
        yield f"{indent}- cites {site.entry(cited)}{remark}"
        if cited not in seen and depth < CITATION_HOPS:
            seen.add(cited)
            yield from _citation_lines(site, cited, depth + 1, seen)
