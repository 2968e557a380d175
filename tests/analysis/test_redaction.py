import pytest

from engramscope.analysis.redaction import Redaction
from engramscope.memory.wording import quoted
from tests.support.sketch import Sketch


def redaction(withheld, *others):
    sketch = Sketch().claim("secret", content="", withheld_content=withheld, status="retracted")
    for number, text in enumerate(others):
        sketch.claim(str(number), content=text)
    return Redaction(sketch.rated())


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
