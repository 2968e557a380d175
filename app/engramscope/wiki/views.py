"""The Base and the graph colours. Both are written once and then belong to the user."""

import json

import yaml

from engramscope.memory.rating import GRADE_COLOURS
from engramscope.wiki.pages.draft import TAG

CLAIM_FILTER = f'file.hasTag("{TAG}/claim", "{TAG}/derived")'
_WITHDRAWN_COLOUR = "#55585e"
_OTHER_COLOURS = {"dispute": "#b455b6", "entity": "#4f9d7e", "source": "#8a7660"}


def base_text() -> str:
    views = [
        {
            "type": "table",
            "name": f"By {name}",
            "groupBy": {"property": name, "direction": "ASC"},
            "order": ["file.name", "rating", "status", "kind", "learned", "sources"],
        }
        for name in ("rating", "status")
    ]
    return yaml.safe_dump({"filters": {"and": [CLAIM_FILTER]}, "views": views}, sort_keys=False)


def graph_settings_text() -> str:
    # The first group that matches gives a page its colour.
    colours = {
        **dict.fromkeys(("retracted", "dissolved", "superseded", "merged"), _WITHDRAWN_COLOUR),
        **{f"credibility-{digit}": colour for digit, colour in enumerate(GRADE_COLOURS, 1)},
        **_OTHER_COLOURS,
    }
    groups = [
        {"query": f"tag:#{TAG}/{name}", "color": {"a": 1, "rgb": int(colour[1:], 16)}}
        for name, colour in colours.items()
    ]
    return json.dumps({"colorGroups": groups}, indent=2) + "\n"
