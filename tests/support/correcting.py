"""Shorthand for making corrections and reading their outcome."""

from engramscope.corrections.requests import CorrectionRequest


def request(action, target, /, **payload):
    return CorrectionRequest(target_id=target, action=action, payload={"reason": "Checked", **payload})


def commit(workspace, preview):
    assert not preview.refusals
    receipt = workspace.commit(preview)
    assert receipt.differences == []
    return receipt.entry


def do(workspace, action, target, /, **payload):
    return commit(workspace, workspace.preview([request(action, target, **payload)]))


def undo(workspace, entry=None):
    return commit(workspace, workspace.preview_undo(entry))


def redo(workspace, entry=None):
    return commit(workspace, workspace.preview_redo(entry))


def refusal(workspace, action, target, /, **payload):
    (result,) = workspace.correct([request(action, target, **payload)])
    assert not result.ok
    return result


def statuses(workspace):
    """What is not active, freshly read."""
    graph = workspace.load().graph
    words = {key: graph.status(row).word for key, row in graph.rows.items()}
    return {key: word for key, word in words.items() if word not in (None, "active")}


def grades(rated):
    return {key: rated.grade(row) for key, row in rated.graph.rows.items()}


def is_one_sentence(text):
    return text.endswith(".") and "\n" not in text and ". " not in text
