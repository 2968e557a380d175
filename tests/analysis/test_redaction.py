import numpy as np
import pytest

from engramscope.analysis.redaction import Redaction
from engramscope.memory.wording import quoted
from engramscope.workspace.exports.claims_table import claims_table
from tests.support.correcting import do
from tests.support.sketch import Sketch


def redaction(withheld, *others):
    sketch = Sketch().claim("secret", content="", withheld_content=withheld, status="retracted")
    for number, text in enumerate(others):
        sketch.claim(str(number), content=text)
    return Redaction(sketch.rated(), {})


@pytest.mark.parametrize(
    "text",
    [
        "Fired.",
        "the night shift leaves the side gate open whenever it rains hard enough to flood the yard",
        "sk-" + "a1b2" * 30,
        "金庫の暗証番号は四七一一で、春の監査以来ずっと変更されていないと担当者が昨日の会議で繰り返し説明していたそうですが、まだ誰も確認していません。",
        "Zoë’s café shuts at “nine”!",
    ],
)
def test_a_summary_loses_the_quotation_even_where_it_was_cut_short(text):
    left = redaction(text).remark(f"Retract {quoted(text)}")
    assert "".join(filter(str.isalnum, left)) in ("Retractwithheld", "Retractskwithheld")


def test_a_rival_keeps_the_words_that_it_shares():
    rival = "Backups run every night at three."
    found = redaction("Backups run every night at two.", rival)
    summary = f"Settle for “{rival}” against “backups run EVERY night, at two.”"
    assert found.remark(summary) == f"Settle for “{rival}” against “(withheld)”"
    assert found.rated.graph.nodes.text.tolist() == ["Withheld fact", rival]


def test_only_a_claim_with_all_the_words_counts_as_a_repeat():
    found = redaction("Ann codes in C#.", "Ann codes in C.", "Bo says ann codes in c# daily")
    assert found.rated.graph.nodes.text.tolist()[1:] == ["Ann codes in C.", "Bo says (withheld) daily"]


def of_alice(withheld, other, subject="bob", **properties):
    sketch = Sketch().entity("alice", name="Alice").entity("bob", name="Bob")
    sketch.claim("secret", content=withheld, **properties).link("secret", "CONCERNS", "alice")
    sketch.claim("other", content=other, column_quote=other)
    return sketch.link("other", "CONCERNS", subject) if subject else sketch


@pytest.mark.parametrize(
    ("withheld", "other", "subject", "stays"),
    [
        ("Vegan", "Runs a vegan bakery", "bob", True),
        ("Vegan", "Runs a vegan bakery", None, True),
        ("Vegan", "Vegan", "bob", True),
        ("Lives in Paris", "Lives in Paris with his dog", "bob", True),
        ("Takes 20 mg of Xanax daily", "Takes 20 mg of Xanax daily", "bob", True),
        ("Takes 20 mg of Xanax daily", "Bob takes 20 mg of Xanax daily", "bob", True),
        ("Vegan", "vegan.", "alice", False),
        ("Vegan", "Has been vegan for years", "alice", False),
        ("Vegan", "Knows that Alice is vegan", "bob", False),
        ("The door code is 4711.", "Says that the door code is 4711", "bob", False),
    ],
)
def test_another_subjects_claim_keeps_its_own_words(case_file, withheld, other, subject, stays):
    workspace = of_alice(withheld, other, subject).into(case_file)
    do(workspace, "retract", "secret", withhold=True)
    rated = workspace.load()
    table = claims_table(workspace, rated, np.arange(len(rated.graph)))
    assert (table.claims, table.text.count(f'"{other}"')) == ((1, 2) if stays else (0, 0))


def test_of_two_histories_with_the_same_words_only_the_withheld_claims_loses_them():
    text = "Takes 20 mg of Xanax daily, and has done so ever since the accident at the harbour in the spring"
    sketch = Sketch().entity("alice").entity("bob").claim("other", content=text)
    sketch.claim("secret", content="", withheld_content=text, status="retracted")
    rated = sketch.link("secret", "CONCERNS", "alice").link("other", "CONCERNS", "bob").rated()
    found, rows, summary = Redaction(rated, {}), rated.graph.rows, f"Contest {quoted(text)}"
    assert found.remark(summary, [rows["other"]]) == summary
    assert found.remark(summary, [rows["secret"]]) == found.remark(summary) == "Contest “(withheld)”"


def test_a_table_loses_the_words_of_a_copy_that_was_merged_into_a_withheld_claim(case_file):
    copy = "Quillon opens with four-seven-one-one"
    sketch = Sketch().claim("secret", content="The door code is 4711.").claim("copy", content=copy)
    sketch.claim("other", content="The door is blue.", column_note=f"See also: {copy}")
    workspace = sketch.into(case_file)
    do(workspace, "merge_claims", "secret", merge_with=["copy"])
    do(workspace, "retract", "secret", withhold=True)
    rated = workspace.load()
    assert '"See also: (withheld)"' in claims_table(workspace, rated, np.arange(len(rated.graph))).text
