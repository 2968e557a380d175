import pytest
from pydantic import ValidationError

from engramscope.memory.errors import UserError
from engramscope.wiki import Analysis, ExportOptions, WikiFrontmatter, WikiPage

VALID = {"type": "concept", "title": "Backups", "sources": ["memory:1"], "lang": "en"}


@pytest.mark.parametrize(
    "flaw", [{"type": "note"}, {"title": " "}, {"sources": []}, {"sources": [" "]}, {"lang": "e"}]
)
def test_invalid_frontmatter_is_refused(flaw):
    with pytest.raises(ValidationError):
        WikiFrontmatter(**VALID | flaw)


@pytest.mark.parametrize("flaw", [{"title": "Other"}, {"type": "entity"}, {"content": "---\na: b\n---\n"}])
def test_a_page_agrees_with_its_frontmatter_and_does_not_repeat_it(flaw):
    page = {"title": "Backups", "type": "concept", "content": "Text", "frontmatter": VALID | {"kind": "Fact"}}
    assert WikiPage(**page).frontmatter.kind == "Fact"
    with pytest.raises(ValidationError):
        WikiPage(**page | flaw)


def test_an_analysis_needs_topics_and_pages():
    with pytest.raises(ValidationError, match="2 validation errors"):
        Analysis(topics=[], entities=[], language="en", suggested_pages=[])


@pytest.mark.parametrize("flaw", [{"name": " "}, {"lang": "e"}, {"lang": "English"}])
def test_bad_options_get_a_sentence(flaw):
    with pytest.raises(UserError):
        ExportOptions(**flaw)
