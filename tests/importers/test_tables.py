"""Claims tables, as people and spreadsheets save them."""

import csv
import io
import json

import pytest

from engramscope.importers.files import read_graph_file
from engramscope.importers.reading import Reading, ReadOptions
from engramscope.importers.table.preview import preview_table
from engramscope.memory.errors import UserError
from engramscope.workspace.files.imports import import_files
from engramscope.workspace.workspace import Workspace
from tests.support.reading import SAMPLES, Read

CLEAN = SAMPLES["claims.csv"].decode()
ROWS = list(csv.reader(io.StringIO(CLEAN)))


def written(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


NO_DATES = ("Monday", "yesterday", "Apr 26", "Q2 2026", "2026-13-04", "04032026", "260413")


def dated(*cells):
    return written([("claim", "date"), *((f"Claim {place}", cell) for place, cell in enumerate(cells))])


def test_a_table_becomes_claims_sources_entities_and_contradictions(tmp_path):
    read = Read(tmp_path, CLEAN)
    assert read.routes("CONTRADICTS") == [("Backups run weekly", "Backups run nightly, at two")]
    assert ("Backups run weekly", "Slack") in read.routes("SOURCED_FROM")
    assert {end for start, end in read.routes("CONCERNS") if "weekly" in start} == {"Postgres", "Dana"}
    assert read.node("Slack")["reliability"] == "D"
    assert [link.properties["credibility"] for link in read.links if link.label == "SOURCED_FROM"] == list(
        "241"
    )
    event = read.node("Café Zürich opens at nine")
    assert (event["id"], event["occurred_at"], event["temporal_precision"]) == (
        "c3",
        "2026-03-04T00:00:00Z",
        "day",
    )
    assert (read.skipped, read.warnings) == ([], [])


FORMS = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    **{f"separator {mark!r}": written(delimiter=mark) for mark in ";\t|"},
    "carriage returns": written(lineterminator="\r"),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "hint from Excel": "sep=;\n" + written(delimiter=";"),
    "title": 'Claims, "April\n\n' + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "headings": written([[f" {heading.upper()} " for heading in ROWS[0]], *ROWS[1:]]),
    "columns in another order": written([row[::-1] for row in ROWS]),
    "grades": CLEAN.replace(",B,2,", ",b,2.0,").replace(",fact,", ",Fact.,"),
    "header repeated": written([*ROWS[:2], ROWS[0], *ROWS[2:]]),
    "total": CLEAN + "Total,,,7,,,,,\n",
    "copied from a chat": f"```csv\n{CLEAN}```\n",
    "day first": CLEAN.replace("2026-04-13", "13/04/2026").replace("2026-03-04", "04/03/2026"),
    "month first": CLEAN.replace("2026-04-13", "4/13/2026").replace("2026-03-04", "3/4/2026"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_graph_of_the_clean_file(tmp_path, form):
    assert Read(tmp_path, FORMS[form]).graph == Read(tmp_path, CLEAN).graph


@pytest.mark.parametrize("rating", ["B2", "b2", "B-2", "B 2", "B/2", "Ｂ２"])
def test_spellings_of_a_rating(tmp_path, rating):
    read = Read(tmp_path, f"Text,Source,Rating\nx,Log,{rating}")
    assert (read.node("Log")["reliability"], read.links[0].properties["credibility"]) == ("B", "2")


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        *(
            (cell, "2026-04-03T00:00:00Z")
            for cell in (
                "3 April 2026",
                "Apr 3rd, 2026",
                "3 avril 2026",
                "03.04.2026",
                "2026/4/3",
                "20260403",
                "46115",
                "3-Apr-26",
                "2026年4月3日",
            )
        ),
        *(
            (cell, "2026-04-13T09:00:00Z")
            for cell in ("Mon Apr 13 09:00:00 UTC 2026", "2026-04-13 09:00:00 +0000 UTC", "4/13/26 9 a.m.")
        ),
        *(
            (cell, "2026-04-13T09:00:00+02:00")
            for cell in (
                "Mon Apr 13 09:00:00 CEST 2026",
                "13/Apr/2026:09:00:00 +0200",
                "Mon Apr 13 2026 09:00:00 GMT+0200 (Central European Summer Time)",
            )
        ),
        ("20260413T090000Z", "2026-04-13T09:00:00Z"),
        ("13-Apr-55", "1955-04-13T00:00:00Z"),
        ("April 2026", "2026-04-01T00:00:00Z"),
        ("4/13/2026 2:05 PM", "2026-04-13T14:05:00Z"),
        ("4/13/2026 12:05 AM", "2026-04-13T00:05:00Z"),
        ("2026-04-13 09:30+02:00", "2026-04-13T09:30:00+02:00"),
    ],
)
def test_spellings_of_a_date(tmp_path, cell, time):
    assert Read(tmp_path, dated(cell)).node("Claim 0")["ingested_at"] == time


@pytest.mark.parametrize(("order", "day"), [("dmy", "2026-04-03"), ("mdy", "2026-03-04")])
def test_an_ambiguous_date_waits_for_its_option(tmp_path, order, day):
    with pytest.raises(UserError, match=f"“03/04/2026” on line 2 .* --date-order {order}"):
        Read(tmp_path, dated("03/04/2026"))
    assert Read(tmp_path, dated("03/04/2026"), date_order=order).node("Claim 0")["ingested_at"][:10] == day


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (dated("13/04/2026", "04/13/2026"), "line 3 .* is month first, but “13/04/2026” on line 2 is not"),
        (dated("31/02/2026"), "line 2 .* cannot be read"),
        ("claim,rating\nx,B2\ny,4", "“4” on line 3 .* is not a rating"),
        ("claim,rating,reliability\nx,B2,C", "Line 2 .* disagree"),
        ("claim,source\nBackups, as ever, run,Log", "Line 2 .* 4 cells under 2 headings"),
        ('claim,source\nx,y\n"open,Log\nz,Log', "Line 3 .* do not pair up"),
        ("claim,id\nx,1\ny,1", "Line 3 .* line 2 has the id “1” for another claim"),
        ("finding,source\nx,y", "--column claim=HEADING"),
        *((dated(cell), "line 2 .* cannot be read") for cell in NO_DATES),
        (b"PK\x03\x04", "save the sheet as CSV"),
        (dated("Mon Apr 13 09:00:00 IST 2026"), "line 2 .* cannot be read"),
        (dated("Apr 13 09:00:00"), "line 2 .* cannot be read"),
        (dated("09:00 03/04/2026"), "--date-order"),
        ("claim" + ",x" * 16_384 + "\nIt rains", "limit of 16,384 columns"),
        (":ID,content,:LABEL\n0,It rains,Fact", "bulk export"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_would_be_a_guess_is_refused_with_its_line(tmp_path, content, words):
    with pytest.raises(UserError, match=words):
        Read(tmp_path, content)


def test_rows_with_one_claim_are_one_claim_with_several_sources(tmp_path):
    read = Read(tmp_path, "claim,source,status\nIt rains,Log,open\nIt  rains,Radar,\nIt rains,LOG,\n,Lost,")
    assert read.routes("SOURCED_FROM") == [("It rains", "Log"), ("It rains", "Radar")]
    assert (read.node("It rains")["status"], read.node("It rains")["column_status"]) == ("active", "open")
    assert read.skipped == ["Line 5 of input has no claim, so “Lost” was left out."]


@pytest.mark.parametrize(
    ("cells", "sources"),
    [
        (["A|B", "B | A", "a"], ["A", "B"]),
        (["A, B", "B, A", "A"], ["A", "B"]),
        (["A, B", "A", "B"], ["A", "B"]),
        (["A\nB", '["C; D", "E"]', "['F', 'G']"], ["A", "B", "C; D", "E", "F", "G"]),
        (["http://a.test/1, http://b.test/2"], ["http://a.test/1", "http://b.test/2"]),
        (["Smith, J. (2020); Manual, page 3", "Manual"], ["Smith, J. (2020)", "Manual, page 3", "Manual"]),
        (["Report (Li; Dong)", "Q&amp;A", "http://a.test/x;page=2"], None),
    ],
)
def test_several_sources_in_a_cell(tmp_path, cells, sources):
    read = Read(tmp_path, written([("claim", "source"), *(("x", cell) for cell in cells)]))
    assert [source for _, source in read.routes("SOURCED_FROM")] == (sources or cells)


def test_a_status_is_honoured_and_a_protective_apostrophe_undone(tmp_path):
    read = Read(tmp_path, "claim,status,id,contradicts\n'=1+1,Retracted,a,b\n'Tis so,contested,b,")
    assert (read.node("=1+1")["status"], read.node("'Tis so")["status"]) == ("retracted", "contested")
    assert read.links[0].properties["resolution_status"] == "acknowledged"


def test_quotations_keep_their_marks_unless_every_text_has_them(tmp_path):
    rows = [("claim", "source"), ('"It rains"', "Log")]
    assert Read(tmp_path, written(rows)).routes("SOURCED_FROM") == rows[1:]
    rows = [("n.content", "s.source", "remark"), ('"Say "hi""', '"Log"', "added since")]
    assert Read(tmp_path, written(rows)).routes("SOURCED_FROM") == [('Say "hi"', "Log")]


@pytest.mark.parametrize("text", ["Café", "It costs €5 – “so” they say", "ÉTÉ ½ °C", "Ça été très âgé"])
def test_a_reading_that_is_not_unicode_is_named(tmp_path, text):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"):
        read = Read(tmp_path, f"claim\n{text}".encode(encoding))
        assert read.records[0].text == text
        assert ["Windows-1252" in each for each in read.warnings] == ([True] if encoding == "cp1252" else [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Сервер упал", "cp1251"),
        ("サーバーが落ちた", "cp932"),
        ("服务器宕机了", "gb18030"),
        *(("Café Zürich", name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
    ],
)
def test_the_encoding_is_detected_and_told(tmp_path, text, encoding):
    (path := tmp_path / "claims").write_bytes(f"claim\n{text}".encode(encoding))
    claim, *_ = read_graph_file(path, reading=(reading := Reading("claims")))
    assert (claim.text, reading.encoding) == (text, encoding)


def test_a_chosen_encoding_wins_unless_the_file_has_a_byte_order_mark(tmp_path):
    for encoding in ("cp1250", "utf-8-sig", "utf-16"):
        assert Read(tmp_path, "claim\nŁódź".encode(encoding), encoding="cp1250").records[0].text == "Łódź"


def test_mixed_encodings_are_warned_of_and_naming_one_finds_the_line(tmp_path):
    mixed = "claim\nCafé\n".encode() + "Zürich".encode("cp1252")
    assert "“CafÃ©” looks wrong" in Read(tmp_path, mixed).warnings[0]
    with pytest.raises(UserError, match=r"Line 3 .* not UTF-8"):
        Read(tmp_path, mixed, encoding="utf-8")


def test_bad_rows_can_be_skipped_and_are_listed(tmp_path):
    content = 'claim,rating,date,id\na,B2,,1\n"open,B2,,\nb,Z9,,\nc,,never,\nd,,,,extra\ne,,,1\nf,,,\n"cut'
    with pytest.raises(UserError, match="--skip-bad-records"):
        Read(tmp_path, content)
    read = Read(tmp_path, content, skip_bad_records=True)
    assert [node.text for node in read.nodes.values()] == ["a", "f"]
    assert sorted(int(sentence.split()[1]) for sentence in read.skipped) == [3, 4, 5, 6, 7, 9]


def test_warnings_of_a_kind_are_counted_with_a_few_examples(case_file, tmp_path):
    rows = "".join(
        f"Claim {n},event,2026-04-13 0{hour}:00,Log {n},{letter}\n"
        for n in range(100)
        for hour, letter in ("1A", "2C")
    )
    (tmp_path / "many").write_text(f"claim,kind,date,source,reliability\n{rows}", "utf-8")
    warnings = case_file.fill(tmp_path / "many").warnings
    assert (len(warnings), warnings[3]) == (8, "And 97 more like these, 100 in all.")


def test_the_preview_rates_claims_as_they_open(tmp_path):
    (path := tmp_path / "claims").write_text("claim,source,reliability\nx,Log,C\ny,Log,C\ny,Radar,B")
    preview = preview_table(path, ReadOptions())
    assert (
        {row.claim: preview.ratings[row.line] for row in preview.statements}
        == opened_ratings(path)
        == {"x": "C3", "y": "B2"}
    )


def opened_ratings(path):
    import_files(path.with_suffix(".engram"), [path])
    rated = Workspace.open(path.with_suffix(".engram")).rated
    return {
        rated.graph.text(row): rated.grade(row)
        for row in range(len(rated.graph))
        if len(rated.grade(row)) == 2
    }


def test_the_recipe_for_ids_never_changes(tmp_path):
    assert (
        Read(tmp_path, "claim\nIt rains").node("It rains")["id"] == "claim_e984e16419f5d3f708329d2f2d4d68bf"
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_a_second_import_adds_nothing(memory, name):
    (path := memory.folder / name).write_bytes(SAMPLES[name])
    first, before = memory.fill(path), memory.dump()
    second = memory.fill(path)
    assert (second.nodes_already_there, second.links_already_there) == (first.nodes, first.links)
    assert (second.skipped, memory.dump()) == ([], before)


def test_a_changed_row_is_reported_and_a_bad_file_stops_all(case_file, tmp_path):
    for name, content in {"old": "1,Old", "new": "1,New\n2,Other", "bad": '3,"'}.items():
        (tmp_path / name).write_text(f"id,claim\n{content}", "utf-8")
    case_file.fill(tmp_path / "old")
    for target in (case_file.path, tmp_path / "fresh.engram"):
        with pytest.raises(UserError, match="Line 2 of bad"):
            import_files(target, [tmp_path / "new", tmp_path / "bad"])
    assert (len(case_file.dump()), (tmp_path / "fresh.engram").exists()) == (1, False)
    report = case_file.fill(tmp_path / "new")
    assert report.warnings[0].startswith("The id “1” belongs to “Old”, so “New” has an id of its own")
    assert [json.loads(line)["properties"]["content"] for line in case_file.dump()] == ["Old", "Other", "New"]


def test_a_later_table_joins_the_sources_of_an_earlier_one(case_file, tmp_path):
    (tmp_path / "old").write_text("claim,source,rating\nIt rains,Log,B2")
    (tmp_path / "new").write_text("claim,source,rating\nIt rains,LOG,B4\nIt snows,LOG,B2")
    case_file.fill(tmp_path / "old")
    report = case_file.fill(tmp_path / "new")
    assert (report.nodes, report.links) == (1, 1)
    assert "(“LOG”) is already there with other content" in report.skipped[0]
    assert report.skipped[1].endswith("other values, which were kept; it starts at “It rains”.")


@pytest.mark.parametrize("both", ["{} / {}", "{} and {}", "{}；{}", "[{},{}]", "{{{}, {}}}", "('{}', '{}')"])
def test_a_list_of_sources_in_another_order_is_no_further_witness(tmp_path, both):
    read = Read(tmp_path, f'claim,source\nx,"{both.format("A", "B")}"\nx,"{both.format("B", "A")}"\ny,R & D')
    assert read.routes("SOURCED_FROM") == [("x", "A"), ("x", "B"), ("y", "R & D")]


@pytest.mark.parametrize("seven", ["7.0", "7.00E+00", "７"])
def test_a_number_that_a_spreadsheet_respelled_keeps_its_links(tmp_path, seven):
    assert Read(tmp_path, f"id,claim,contradicts\n{seven},x,\n8,y,7").routes("CONTRADICTS") == [("y", "x")]
    graph = f"_id,_labels,content,_start,_end,_type\n{seven},:Fact,x,,,\n8,:Fact,y,,,\n,,,8,7,CONTRADICTS"
    assert Read(tmp_path, graph).routes("CONTRADICTS") == [("y", "x")]


TWOS = ("2.0", "2E+00", "2.00E+00", "2,00E+00", "2.000000e+00", "2.00E+000")


@pytest.mark.parametrize("two", TWOS)
@pytest.mark.parametrize(
    "table",
    [
        'claim,source,credibility\nx,Log,"{}"',
        'claim,source,credibility\n"""x""","""Log""","{}"',
        'id,claim,source_ratings,superseded_by\n1,x,,"{}"\n2,y,,',
        "_id,_labels,content,derivation_depth,n:int,_start,_end,_type,credibility\n"
        '0,:Concept,x,"{0}","{0}",,,,\n1,:Source,,,,,,,\n,,,,,0,1,SOURCED_FROM,"{0}"',
    ],
    ids=["credibility", "from Neo4j Browser", "successor", "from APOC"],
)
def test_a_whole_number_reads_the_same_in_any_number_format(tmp_path, table, two):
    assert Read(tmp_path, table.format(two)).graph == Read(tmp_path, table.format(2)).graph


@pytest.mark.parametrize("cell", ["2.5E+00", "2E+01", "2E-01", "7E+00", "2E+999"])
def test_another_number_in_scientific_format_is_no_credibility(tmp_path, cell):
    with pytest.raises(UserError, match="not a digit from 1 to 6"):
        Read(tmp_path, f"claim,source,credibility\nx,Log,{cell}")


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        ("4.6125E+04", "2026-04-13T00:00:00Z"),
        ("4,61255E+04", "2026-04-13T12:00:00Z"),
        ("1.776070800E+09", "2026-04-13T09:00:00Z"),
        ("2.0260413E+07", "2026-04-13T00:00:00Z"),
        ("20260413.0", "2026-04-13T00:00:00Z"),
        ("2026.0", "2026-01-01T00:00:00Z"),
    ],
)
def test_a_date_that_is_a_number_reads_the_same_in_any_number_format(tmp_path, cell, time):
    assert Read(tmp_path, dated(cell)).node("Claim 0")["ingested_at"] == time


@pytest.mark.parametrize("cell", ["4.61E+04", "1.78E+09"])
def test_a_date_that_scientific_format_has_rounded_is_refused(tmp_path, cell):
    with pytest.raises(UserError, match="cannot be read"):
        Read(tmp_path, dated(cell))


def test_apocs_csv_is_a_graph_even_with_retyped_headings(tmp_path):
    rows = "\n0,:Fact:Memory,x,c1,,,,,\n1,:Memory:Source,,s1,Log,web,,,\n,,,,,,0,1,SOURCED_FROM"
    clean = Read(tmp_path, "_id,_labels,content,id,ref,type,_start,_end,_type" + rows)
    assert Read(tmp_path, "Id,Labels,Content,Id,Ref,Type,Start,End,Type" + rows).graph == clean.graph
    assert Read(tmp_path, "id,labels,claim\n1,urgent,x").node("x")["column_labels"] == "urgent"


def test_a_tenants_column_is_not_said_to_be_kept_as_text(tmp_path):
    (path := tmp_path / "mem0.json").write_text('[{"memory": "Likes tea", "user_id": "ann", "hash": "x"}]')
    records = list(read_graph_file(path, reading=(reading := Reading(path.name))))
    assert records[0].tenant == "ann"
    assert reading.warnings == ["What mem0.json has under “hash” is kept as text on each claim."]
