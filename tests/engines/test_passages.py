import pytest

from engramscope.engines.projection.passages import Amendment, Passage, text_in, with_text
from engramscope.memory.values import encode
from engramscope.stores.protocol import NodeUpdate
from tests.support.correcting import commit, do, request, undo
from tests.support.engines import engine_sets, key_of, native, native_state, opened

FACT = "ca9547a0-9e87-422b-b9dc-3dfccc0f5e0d"
EPISODE, SHARED, OWN = {"name": "note 4"}, {"name": "LedgerOne", "group_id": "ops"}, {"name": "Vexmoor Audit"}


@pytest.fixture
def workspace(case_file):
    return opened(case_file, "Graphiti")


def retracted(workspace, key=FACT):
    """The texts that the preview lists."""
    preview = workspace.preview([request("retract", key)])
    commit(workspace, preview)
    return [each.text for each in preview.changeset.forecast.uncleared]


def passage(text, *amendments):
    return Passage("holder", "node Entity", "summary", "", text, text, list(amendments))


@pytest.mark.parametrize(
    ("text", "sentence", "left"),
    [
        ("One.\nAl likes tea.\nTwo.", "Al likes tea.", "One.\nTwo."),
        ("One. Al likes tea. Two.", "Al likes tea", "One. Two."),
        ("One. al likes TEA!\nTwo.", "Al likes tea.", "One.\nTwo."),
        ("One. Al’s code is 9000.", "Al's code is 9000.", "One."),
        ("Mrs. Smith works at Acme. Two.", "Mrs. Smith works at Acme.", "Two."),
        ("Al is at Acme Inc.\nBo likes tea.", "Bo likes tea.", "Al is at Acme Inc."),
        ("Al is at Acme Inc. He likes tea.", "Al is at Acme Inc.", "He likes tea."),
        ("Al is at the BBC. Bo likes tea.", "Bo likes tea.", "Al is at the BBC."),
        ("Al likes tea\nBo likes tea", "Bo likes tea", "Al likes tea"),
        ('Al said "Hi." Bo likes tea.', "Bo likes tea.", 'Al said "Hi."'),
        ("One. Al is in. Bo is out. Two.", "Al is in. Bo is out.", "One. Two."),
        *(
            (f"{before} Smith works at Acme.", "Smith works at Acme.", None)
            for before in (
                "Mrs.",
                "Dr.",
                "Prof.",
                "Sgt.",
                "Sra.",
                "J.",
                "J.R.",
                "St.",
                "Mr.\n",
                "1.",
                "I doubt...",
            )
        ),
        ("The U.S. Army buys tea.", "Army buys tea.", None),
        ("Al works for the U.S. Army.", "Al works for the U.S.", None),
        ("Al is at Acme Inc. as a spy.", "Al is at Acme Inc.", None),
        ("The CFO said this is false: Acme is bankrupt. Shares rose 4%.", "Acme is bankrupt.", None),
        ("This is false:\nAcme is bankrupt.", "Acme is bankrupt.", None),
        ("Nobody says that\nAcme is bankrupt.", "Acme is bankrupt.", None),
        ("Acme is bankrupt\nonly on paper.", "Acme is bankrupt.", None),
        ("He lied: “Sell. Acme is bankrupt. Now.”", "Acme is bankrupt.", None),
        ("It is -5 outside.", "It is 5 outside.", None),
        ("The code is 90001.", "The code is 9000", None),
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


@pytest.mark.parametrize(
    ("label", "is_cut"),
    [
        *((label, True) for label in ("user", "Ann(user)", "[09:30] Assistant", "Vexmoor Audit")),
        *((label, False) for label in ("The CFO said this is false", "Myth", "Not true", "user: Not true")),
    ],
)
def test_a_sentence_is_cut_after_a_speaker_and_listed_after_any_other_colon(workspace, label, is_cut):
    said = f"{label}: Acme is bankrupt. Shares rose 4%."
    engine_sets(workspace, {"uuid": FACT}, fact="Acme is bankrupt.")
    engine_sets(workspace, EPISODE, content=said)
    listed = retracted(workspace)
    left = native(workspace, **EPISODE)["content"]
    assert left == (f"{label}: Shares rose 4%." if is_cut else said)
    assert left in listed
    undo(workspace)
    assert native(workspace, **EPISODE)["content"] == said


def test_another_subjects_summary_is_listed_and_neither_cut_nor_marked(workspace):
    engine_sets(workspace, {"uuid": FACT}, fact="Lives in Ann's flat.")
    for entity in (OWN, {"name": "PostRelay"}):
        engine_sets(workspace, entity, summary="Lives in Ann’s flat.")
    do(workspace, "contest", FACT)
    assert native(workspace, **OWN)["summary"] == "[CONTESTED] Lives in Ann’s flat."
    assert "Lives in Ann’s flat." in retracted(workspace)
    assert native(workspace, **OWN)["summary"] == ""
    assert native(workspace, name="PostRelay")["summary"] == "Lives in Ann’s flat."


def test_a_sentence_stays_while_another_claim_of_the_passage_stands_on_it(memory):
    workspace, sentence = opened(memory, "Graphiti"), "Is audited yearly."
    other = key_of(workspace, "invoices")
    for key in (FACT, other):
        engine_sets(workspace, {"uuid": key}, fact=sentence)
    for entity in (OWN, SHARED):
        engine_sets(workspace, entity, summary=sentence)
    before = native_state(workspace)

    def summaries():
        return [native(workspace, **entity)["summary"] for entity in (OWN, SHARED)]

    do(workspace, "contest", FACT)
    assert summaries() == [f"[CONTESTED] {sentence}", sentence]
    do(workspace, "contest", other)
    assert summaries() == [f"[CONTESTED] {sentence}"] * 2
    undo(workspace)
    undo(workspace)
    assert sentence in retracted(workspace)
    assert summaries() == ["", sentence]
    retracted(workspace, other)
    assert summaries() == ["", ""]
    do(workspace, "reinstate", FACT)
    assert summaries() == [sentence, sentence]
    for _ in range(3):
        undo(workspace)
    assert native_state(workspace) == before


def test_a_record_of_format_1_keeps_its_text_and_undoes_to_the_original(workspace):
    original, sentence = (
        "Mrs. Smith works at Acme.\nLedgerOne sends invoices through PostRelay.",
        "Smith works at Acme.",
    )
    engine_sets(workspace, {"uuid": FACT}, fact=sentence)
    engine_sets(workspace, SHARED, summary=sentence)
    retracted(workspace)
    holder, written = native(workspace, **SHARED)["uuid"], original.replace(f" {sentence}", "")
    stored = {
        **{"holder": holder, "shape": "node Entity", "name": "summary", "json_field": ""},
        **{"base": original, "written": written, "amendments": [["cut", FACT, sentence, "", []]]},
    }
    with workspace.store.native.reading() as reader:
        record = next(each for each in reader.own_records("passage") if holder in each.properties["id"])
    with workspace.store.native.writing() as writer:
        writer.update_nodes(
            [NodeUpdate(record.handle, {"format": 1, "data": encode(stored)}, frozenset(), frozenset())]
        )
    engine_sets(workspace, SHARED, summary=written)
    retracted(workspace, key_of(workspace, "invoices"))
    assert native(workspace, **SHARED)["summary"] == "Mrs."
    undo(workspace)
    undo(workspace)
    assert native(workspace, **SHARED)["summary"] == original
