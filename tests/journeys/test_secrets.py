"""Finding a leaked key in the window."""

from PySide6.QtWidgets import QLineEdit

from engramscope.memory.secrets import MASK
from engramscope.operations.erase import CONFIRMATION
from engramscope.ui.inspector.panel import Inspector
from tests.support.sketch import Sketch


def test_a_password_in_a_note_is_found_masked_and_revealed_on_request(case_file, analyst):
    sketch = Sketch().claim("router", annotations=["The admin password is made-up-7"])
    sketch.claim("safe", content="The safe's password is made-up-8").into(case_file)
    analyst.open(case_file)
    analyst.bench.search.setText("admin password")
    analyst.press("T")
    listing = analyst.bench.table.listing
    assert listing.hit_elsewhere(listing.index(0, 1)) == f"Note: The admin password is {MASK}"
    analyst.press("Esc", "Esc")
    analyst.command("Review: Secrets")
    inspector = analyst.window.findChild(Inspector)
    for key, password in (("router", "made-up-7"), ("safe", "made-up-8")):
        assert analyst.state.selection == (key,)
        assert "must also be revoked" in analyst.read(inspector)
        assert "made-up" not in analyst.read(analyst.window)
        (field,) = [each for each in inspector.findChildren(QLineEdit) if each.isVisible()]
        assert field.text() == MASK
        analyst.click_button(inspector, "Reveal")
        assert field.text() == password
        analyst.press("J")


def test_one_key_leads_from_the_list_to_erasing_a_cell(case_file, analyst):
    Sketch().claim("router", column_password="made-up-7").into(case_file)
    analyst.open(case_file)
    analyst.command("Review: Secrets")
    analyst.press("Shift+Del")
    analyst.wait(lambda: analyst.dialog and analyst.dialog.preview)
    analyst.fill(analyst.dialog.confirmation, CONFIRMATION)
    analyst.click(analyst.dialog.erase_button)
    analyst.wait(lambda: analyst.counts()["Secrets"] == 0)
    assert "made-up-7" not in "".join(case_file.dump())
    assert case_file.stored("router")["content"] == "Claim router"
