import pytest

from engramscope.engines.projection.passages import Amendment, Passage, text_in, with_text


def passage(text, *amendments):
    return Passage("holder", "node Entity", "summary", "", text, text, list(amendments))


@pytest.mark.parametrize(
    ("text", "sentence", "left"),
    [
        ("One.\nAl likes tea.\nTwo.", "Al likes tea.", "One.\nTwo."),
        ("One. Al likes tea. Two.", "Al likes tea", "One. Two."),
        ("One. al likes TEA!\nTwo.", "Al likes tea.", "One.\nTwo."),
        ("user: Al likes tea", "Al likes tea.", "user:"),
        ("一つ。茶が好き。二つ。", "茶が好き。", "一つ。二つ。"),
        ("It costs $1.50 (a+b). Two.", "It costs $1.50 (a+b).", "Two."),
        ("Al likes tea and coffee.", "Al likes tea", None),
        ("Nobody says that Al likes tea.", "Al likes tea.", None),
        ("Al likes tea?", "Al likes tea.", None),
        ("The fee is 1.50.", "The fee is 1.", None),
        ("One. Two.", ".", None),
    ],
)
def test_only_a_whole_sentence_is_cut(text, sentence, left):
    assert passage(text, Amendment("cut", "claim", sentence)).text() == (left or text)


def test_only_the_named_field_of_json_is_touched():
    stored = '{"score":  1.0, "context": "Caf\\u00e9 \\"Nord\\" is shut.", "end": 3}'
    text = text_in(stored, "context")
    assert text == 'Café "Nord" is shut.'
    assert with_text(with_text(stored, "context", ""), "context", text) == stored
    assert text_in('{"score": 1}', "context") is None
