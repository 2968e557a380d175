import pytest

from engramscope.memory.quotations import Phrases


@pytest.mark.parametrize(
    ("claim", "text", "quotation"),
    [
        ("Ann's code is 9000.", "They say Ann’s code is 9000!", "Ann’s code is 9000"),
        ("Ann’s code is 9000.", "ANN'S CODE\n  is 9000", "ANN'S CODE\n  is 9000"),
        ("Zoë runs the café.", "Zoe\u0308 runs the cafe", "Zoe\u0308 runs the cafe"),
        ("Vegan", "Runs a vegan bakery", "vegan"),
        ("茶が好き。", "彼は茶が好きです", "茶が好き"),
        ("4711", "Codes 4711,4712", "4711"),
        ("The code is 9000", "The code is 90001", None),
        ("The fee is 1.", "The fee is 1.50.", None),
        ("The fee is 9", "The fee is 9,000", None),
        ("Ann codes in C", "Ann codes in C#", None),
        ("Al likes tea", "Sal likes tea", None),
        ("Al likes tea", "Al likes", None),
        ("वह कम", "वह काम", None),
        (".", "One. Two.", None),
    ],
)
def test_a_claim_is_found_by_its_whole_words(claim, text, quotation):
    phrases = Phrases([claim])
    assert [text[start:end] for start, end in phrases.spans(text)] == ([quotation] if quotation else [])
    assert phrases.are_in(text) == bool(quotation)
    assert ("(withheld)" in phrases.masked(text)) == bool(quotation)
