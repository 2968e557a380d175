"""Markup in a memory is shown, never obeyed."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QLabel, QWidget

from tests.support.sketch import Sketch

MARKUP = "<h1>Big</h1> <img src=x> &amp;"


def assert_plain(root):
    for widget in root.findChildren(QWidget):
        texts = [widget.toolTip()]
        if isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText:
            texts.append(widget.text())
        for text in texts:
            if "Big" in text:
                assert "<h1>Big</h1>" in QTextDocumentFragment.fromHtml(text).toPlainText()


def test_html_in_a_claim_stays_text(analyst, tmp_path):
    sketch = Sketch().source("source", citation=MARKUP, agent_id=MARKUP)
    sketch.claim("yes", "source", content=f"{MARKUP} yes").claim("no", "source", content=f"{MARKUP} no")
    sketch.contradiction("no", "yes").derived("pattern", "yes", content=MARKUP)
    analyst.open_sketch(sketch.entity("one", name=MARKUP).entity("two", name=MARKUP), tmp_path)
    analyst.press("J")
    card = analyst.bench.disputes.cards[0]
    assert QTextDocumentFragment.fromHtml(card.text.text()).toPlainText().startswith(MARKUP)
    assert_plain(analyst.window)
    analyst.decide("1")
    assert "<h1>Big</h1>" in analyst.read(analyst.bench.toast)
    for keys in (["one", "two"], ["pattern"], ["source"]):
        analyst.state.select(keys)
        for view in ("D", "P", "Ctrl+2"):
            analyst.press(view)
            assert_plain(analyst.window)
    analyst.press("R")
    assert_plain(analyst.dialog)
    analyst.press("Esc", "T")
    listing = analyst.bench.table.listing
    assert "&lt;h1&gt;" in listing.index(0, 1).data(Qt.ItemDataRole.ToolTipRole)
