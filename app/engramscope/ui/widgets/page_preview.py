"""A planned page, roughly as Obsidian will show it."""

import re
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextDocument, QTextOption
from PySide6.QtWidgets import QTextBrowser

from engramscope.memory.values import as_text
from engramscope.ui.theme import ThemeWatch
from engramscope.ui.widgets.basics import set_role
from engramscope.wiki.markdown import inert
from engramscope.wiki.plan import PlannedPage

_WIKILINK = re.compile(r"(?<!\\)\[\[(?:[^\]|]*\|)?([^\]]*)\]\]")
_CALLOUT = re.compile(r"^> \[!\w+\][+-]? ?(.*)$", re.MULTILINE)
_LONGEST = 40_000


class PagePreview(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("The page")
        self.document().setDocumentMargin(14)
        # Otherwise a table squeezes its columns until the words break.
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)
        self._markdown = ""
        set_role(self, "card")
        ThemeWatch(self, self._recolour)

    def show_page(self, planned: PlannedPage) -> None:
        remarks = [f"> **{inert(remark)}**" for remark in (planned.note, *planned.problems) if remark]
        properties = planned.page.frontmatter.model_dump(mode="json", exclude_none=True)
        # Nothing that a model wrote may reach the vault unseen.
        shown = planned.preview if "written_by" in properties else planned.preview[:_LONGEST]
        body = _CALLOUT.sub(r"> **\1**\n>", _WIKILINK.sub(r"[\1](#)", shown))
        listing = [f"- {name}: {inert(as_text(value)[:300])}" for name, value in properties.items()]
        title = f"## {inert(planned.page.title)}"
        self._markdown = "\n\n".join([*remarks, title, body, "---", "**Properties**", "\n".join(listing)])
        self._render()

    def _recolour(self) -> None:
        if not self.document().isEmpty():
            place = self.verticalScrollBar().value()
            self._render()
            self.verticalScrollBar().setValue(place)

    def _render(self) -> None:
        features = QTextDocument.MarkdownFeature
        self.document().setMarkdown(self._markdown, features.MarkdownDialectGitHub | features.MarkdownNoHTML)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """A preview fetches nothing."""
        return None
