from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.journal import JOURNAL_FORMAT
from engramscope.memory.progress import silent
from engramscope.workspace.store_changes import changes_since
from tests.support.sketch import small_memory


def contest(workspace, key):
    request = CorrectionRequest(target_id=key, action="contest", payload={"reason": "Doubtful"})
    return workspace.commit(workspace.preview([request])).entry


def since(workspace, last):
    with workspace.store.reading() as reader:
        return changes_since(reader, last)


def test_a_colleagues_step_outdates_the_loaded_graph_and_our_own_does_not(case_file):
    workspace = small_memory().into(case_file)
    workspace.load()
    contest(workspace, "a")
    assert workspace.loaded.up_to_date(silent) is workspace.rated.graph
    contest(case_file.open(), "b")
    assert workspace.loaded.up_to_date(silent) is not workspace.rated.graph


def test_an_edited_entry_means_that_history_was_rewritten(case_file):
    workspace = small_memory().into(case_file)
    entry = contest(workspace, "a")
    assert since(workspace, None).entries == [entry]
    assert not since(workspace, entry).is_rewritten
    case_file.sql("DROP TRIGGER journal_is_never_edited")
    case_file.sql("UPDATE journal SET reason = ''")
    found = since(workspace, entry)
    assert found.is_rewritten
    assert not since(workspace, found.last).is_rewritten


def test_a_step_of_a_newer_release_may_have_rewritten_history(case_file):
    workspace = small_memory().into(case_file)
    first, second = contest(workspace, "a"), contest(workspace, "b")
    case_file.sql("DROP TRIGGER journal_is_never_edited")
    case_file.sql("UPDATE journal SET format = ? WHERE id = ?", JOURNAL_FORMAT + 1, second.id)
    assert since(workspace, first).is_rewritten
