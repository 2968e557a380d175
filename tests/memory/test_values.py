import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engramscope.memory.rating import Rating
from engramscope.memory.times import epoch, parse_time
from engramscope.memory.values import Typed, decode, encode, same
from engramscope.memory.vocabulary import Kind, LinkType

SCALARS = (
    st.text() | st.integers() | st.floats() | st.booleans() | st.builds(Typed, st.just("Date"), st.text())
)


@given(st.dictionaries(st.text(min_size=1), SCALARS | st.lists(SCALARS)))
def test_the_json_form_loses_nothing(properties):
    assert repr(decode(encode(properties))) == repr(dict(sorted(properties.items())))


def test_sameness_is_stricter_than_equality():
    assert same([math.nan], [math.nan])
    assert not any([same(1, 1.0), same(1, True), same("x", Typed("Date", "x")), same("", None)])


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("2026-04-13T09:00Z", "2026-04-13T09:00:00Z"),
        ("2026-04-13 09:00:00.50+00:00", "2026-04-13T09:00:00.500Z"),
        ("2026-04-13T09:00:00.000000001+0530", "2026-04-13T09:00:00.000000001+05:30"),
        ("2026-07-01T12:00[Europe/Paris]", "2026-07-01T12:00:00+02:00[Europe/Paris]"),
        ("2026-04-13T09:00", "2026-04-13T09:00:00"),
    ],
)
def test_a_time_has_one_spelling(written, stored):
    assert parse_time(written).text == parse_time(stored).text == stored


@pytest.mark.parametrize("text", ["", "03/04/2026", "2026-02-30", "2026-04-13T09:00Z[Mars/Olympus]"])
def test_what_is_no_time(text):
    assert parse_time(text) is None


def test_instants_however_they_were_stored():
    assert epoch(1776070800.0) == epoch("2026-04-13T09:00") == epoch(parse_time("2026-04-13T11:00+02:00"))
    assert all(math.isnan(epoch(value)) for value in (None, "soon", 1e300, [1]))


def test_at_least_needs_both_the_letter_and_the_digit():
    passing = [text for text in ("A1", "b-2", "A3", "C1") if Rating.parse(text).at_least(Rating.parse("B2"))]
    assert passing == ["A1", "b-2"]


def test_the_vocabulary():
    assert (len(Kind), len(LinkType)) == (11 + 1, 18 + 1)
    assert all(Kind.of(kind.labels) is kind for kind in Kind)
    assert (Kind.of({"Fact"}), LinkType.of("CITE")) == (Kind.UNKNOWN, LinkType.CITES)
