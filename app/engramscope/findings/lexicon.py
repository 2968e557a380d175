"""Lists the words that the scan knows. Only negations and the words for a status go beyond English."""

import re

from engramscope.memory.words import stem

_FORMS = """ate eat, eaten eat, began begin, begun begin, bought buy, broke break, broken break,
    brought bring, built build, came come, caught catch, chose choose, chosen choose, drank drink, drew draw,
    drawn draw, drove drive, driven drive, felt feel, flew fly, flown fly, gave give, given give, gone go,
    went go, got get, held hold, kept keep, knew know, known know, lost lose, made make, met meet, paid pay,
    ran run, said say, sang sing, sung sing, saw see, seen see, sent send, sold sell, spent spend,
    spoke speak, spoken speak, swam swim, taught teach, thought think, told tell, took take, taken take,
    won win, wore wear, worn wear, wrote write, written write, children child, people person, men man,
    women woman, allergic allergy, favourite favorite, colour color,
    include contain, includes contain"""
PLAIN_FORMS = dict(map(str.split, _FORMS.split(",")))
"""This maps the forms that the stemmer cannot bring together to one plain form."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _stems(text: str) -> frozenset[str]:
    return frozenset(stem(PLAIN_FORMS.get(word, word)) for word in text.split())


COPULAS = _words("am is are was were be been being remains remained became becomes : =")
AUXILIARIES = COPULAS | _words("has have had do does did will would can could shall should may might must")
DETERMINERS = _words("a an the this that these those my our your his her its their s each every another")
PRONOUNS = _words("i we you he she it they")
PREPOSITIONS = _words("about across as at by for from in into of on onto per than through to via with within")
FILLERS = (
    AUXILIARIES
    | DETERMINERS
    | PRONOUNS
    | PREPOSITIONS
    | _words("""actually already
    also although and any anymore anyone anything because both but currently ever further having
    herself him himself however if itself just lately longer m me much myself now or re really recently
    slightly so some still such them themselves then there though too us ve very what when where whereas which
    while who whom whose yet d ll definitely finally honestly probably successfully""")
)
CLAUSE_OPENERS = _words(", ; ( ) . although because but however since so though unless until whereas while")
QUALIFIERS = _words("ex except former formerly may might previously rarely seldom without")
"""A claim's meaning turns on these small words. A claim with one does not repeat a claim without it."""
CONTRASTS = [
    _words(pair) for pair in ("all some", "am pm", "on off", "must can", "is was", "are were", "am was")
]
SUBORDINATORS = _words("about although because how if that though when where which while who why")

NEGATIONS = _words("""not no never none nobody nothing neither nor cannot
    nicht kein keine keinen keiner keinem nie niemals pas jamais aucun aucune nunca ningun ninguna nao non
    niet geen nooit inte ikke aldrig ei nem nu degil tidak bukan khong не нет никогда ні δεν لا ليس لم لن לא
    אין नहीं""")
UNSPACED_NEGATIONS = (
    "不(?![错錯过過仅僅但同少断斷])|[没沒]有?|未(?![来來])|[无無]法|ません|な(?:い|かった)|않|없|못|ไม่"
)
ENDINGS = _words("stopped quit ceased abandoned cancelled canceled discontinued")
"""These deny what follows them, and say that it once held."""
INTENTIONS = _stems("""aim ask consider curious dream eager expect goal hope if intend interested keen may
    might plan propose recommend should suggest want will wish would could""")
MOVES = _words("changed migrated moved switched transferred upgraded downgraded relocated")
"""After these, what follows "from" has ended."""

CHANGES = _words("""adjusted became bumped changed climbed corrected cut decreased delayed doubled
    downgraded dropped expanded extended fell grew grown halved improved increased instead lowered migrated
    moved now postponed promoted pushed raised reached reassigned reduce reduced relocated renamed replaced
    rescheduled revised risen rose shifted shortened shrank slipped switched transferred updated
    upgraded""")
SAME_THING = _stems("all current latest new")
"""With one of these before it, a subject is still the same subject."""

IRREGULAR_PASTS = _words("""ate began bought broke brought built came caught chose drank drew drove fell felt
    flew found gave got grew held kept knew led left lost made met paid put quit ran read rose said sang sat
    saw sent set sold spent spoke stood swam taught thought told took went won wore wrote""")
PRESENT_VERBS = _stems("""accept allow appreciate believe belong close come contain cost depart depend drink
    drive earn eat employ end enjoy expire feel find get go happen hate hold include know lead leave lie
    like listen live love make manage mean need open own pay play prefer report require reside return run
    say seat sell serve speak stand start store study support take teach think use value want weigh work
    write""")

ONE_VALUE = _stems("""address age assigned author based birthday born boss buried called capital ceo citizen
    coach composed created deadline designed developed died directed director discovered due employer
    established favorite favourite formed founded founder graduated headquartered headquarters hosted
    husband invented language launched leader led live located manager married mayor name named owned owner
    painted premiered prefer president produced published released reside scheduled set situated spouse
    timezone wife written""")
"""After these words a second value is a rival: one is born in one place, but may visit many."""
TASTES = _stems("adore dislike enjoy fan hate like love prefer idea interested big")
"""Whoever "no longer likes" a thing may have said that they love it, so only the thing is compared."""
ASIDES = _stems("""day later soon today tomorrow tonight week weekend morning afternoon earlier task list todo
    work item step phase plan basic proper better more new get go all""")
"""These say when or how a task is done, and not which task it is."""

SAME_ATTRIBUTE = {
    (stem(verb), preposition): (attribute, "*")
    for attribute, phrases in {
        "home": "live in, reside in, based in, moved to, relocated to, settled in, located in",
        "employer": "work at, work for, employed at, employed by, hired by, hired at, job at",
        "role": "work as, promoted to, employed as, job as",
        "spouse": "married to, engaged to",
        "time": "scheduled for, rescheduled to, rescheduled for, postponed to, due on, due by",
    }.items()
    for verb, preposition in map(str.split, phrases.split(", "))
}

_RIVALS = """open closed shut, enabled disabled, true false, alive dead, online offline, passed failed,
    succeeded failed, approved rejected denied, accepted rejected declined, allowed forbidden banned,
    allowed blocked, public private, present absent, full empty, won lost, love hate, like hate, love dislike,
    enjoy hate, enjoy dislike, support oppose, guilty innocent, married single divorced widowed, male female,
    safe dangerous, required optional, mandatory optional, permanent temporary, healthy sick, healthy down,
    running down, hourly daily weekly monthly quarterly yearly, light dark, tabs spaces,
    vegan vegetarian pescatarian, active inactive, valid invalid, available unavailable, like dislike"""
RIVALS: dict[str, frozenset[str]] = {}
"""This maps a stem to the stems that cannot hold with it."""
for _group in map(_stems, _RIVALS.split(",")):
    for _member in _group:
        RIVALS[_member] = RIVALS.get(_member, frozenset()) | _group - {_member}

_MONTHS = "january february march april may june july august september october november december"
MONTHS = {
    spelling: number
    for number, month in enumerate(_MONTHS.split(), 1)
    for spelling in (month, month[:3], month[:4])
}
WEEKDAYS = frozenset(
    day + ending
    for day in _words("monday tuesday wednesday thursday friday saturday sunday")
    for ending in ("", "s")
)
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = dict(zip(f"{_UNITS} {_TENS}".split(), [*range(20), *range(20, 100, 10)], strict=True))
MULTIPLES = {"hundred": 1e2, "k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9}
MONEY_MULTIPLES = MULTIPLES | {"m": 1e6, "mn": 1e6, "mm": 1e6, "b": 1e9}
"""The short forms count only beside a currency, since "2m" may otherwise be metres or minutes."""
CURRENCIES = _words("$ € £ ¥ ₹ dollars dollar euros euro pounds usd eur gbp")
ROUGHLY = _words("about above almost approximately around below least most nearly over roughly than under")


def phrases(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """Compiles comma-separated patterns for lower-case text. Those in `spaced` match only whole words."""
    words, runs = (
        "|".join(" ".join(each.split()) for each in part.split(",")) for part in (spaced, unspaced)
    )
    return re.compile(rf"(?:\b(?:{words})\b|{runs or '(?!)'})")


FINISHED = phrases(
    """done, completed?, finished, fixed, resolved, solved, implemented, deployed, merged, shipped, erledigt,
    abgeschlossen, behoben, terminée?, résolue?, corrigée?, completa[dt][oa], resuelt[oa], resolvid[oa],
    conclu[ií]d[oa], implementad[oa], corr[ei]gid[oa], finalizad[oa], risolt[oa], hoàn thành, готово,
    завершен[ао]?, выполнен[ао]?, исправлен[ао]?, реализован[ао]?, решен[ао]?""",
    "✅, ✔, 已完成, 完成$, 已解决, 已修复, 已实现, 已部署, 完了, 解決済, 修正済, 実装済, 완료, 해결됨",
)
UNFINISHED = phrases(
    """pending, in[ _-]progress, in development, not yet(?: implemented)?, not started, not implemented, wip,
    incomplete, unresolved, still open, ausstehend, in arbeit, en cours, à faire, pendi?ente, en progreso,
    en curso, em andamento, in corso, chưa, в процессе, в работе""",
    """[🚧⏳], [进進]行中, 尚未(?:实现|完成)?, 未完[成了], 未実装, 未实现, 待(?:完成|实现|修复|处理),
    진행 ?중, 미완료""",
)
OPEN_STATUS = phrases("""open, new, proposed, plann(?:ed|ing), to-? ?do, draft, blocked, investigating,
    in review, ready (?:for|to), offen, geplant, abierto, aberto, ouvert, открыт[ао]?""")
STATUS_KEY = phrases(
    "status, state, progress, estado, stato, statut, état, статус, состояние, trạng thái",
    "状态, 狀態, 状態, ステータス, 进度, 상태",
)
ONE_VALUE_KEY = phrases(
    "(?:versi[oó]n|versão|версия|priority|deadline|due|due date|target date|assignee|coverage)$, ^total",
    "版本$, バージョン$, 버전$",
)
PLAN_HEADING = phrases(
    r"""to-? ?dos?, plan, planned, next, next steps?, step \d+, remaining, missing, pending, blockers?,
    action items?, pendi?entes?, próximos? pas+os?, à faire, план""",
    "待办, 下一步, 计划, 次のステップ, 할 일",
)
TASK_VERB = phrases("""add, build, configure, convert, create, define, delete, document, enable, extend, fix,
    finish, implement, install, integrate, migrate, move, refactor, remove, rename, replace, set up, upgrade,
    verify, write""")
NEED = phrases(rf"""needs?(?: to)?(?: be| do is)?, (?:i|we) (?:\w+ly )?(?:should|have to|must), missing,
    lacks, plan(?:s|ning|ned)? to, (?:will|to) be(?= \w+ed), should(?= {TASK_VERB.pattern})""")
FAULT = phrases(
    "(?:known )?(?:bug|issue|problem|error)(?=:), broken, fails, failing, crashes, not work(?:ing)?"
)
MADE = phrases(
    "added, created, removed, migrated, now (?:has|works?|exists?|supports?), managed to, was able to"
)
FAULT_NAME = phrases("bug, issue, problema?, error, failure, mismatch, missing, incident, crash")
SYMPTOM = phrases(f"""{FAULT.pattern}, missing, blocked, blocking, cannot, can't, does(?: not|n't), wrong,
    prevents""")
HISTORY = phrases("""was, were, had, cause, before, fix, fixed, now, no longer, solution, lesson, if, without,
    by default, may, could, risk""")
"""With one of these, a line explains a fault, and does not say that it is still there."""
MENDED = phrases(
    "fixed, resolved, solved, now works?, working now, resuelto, resolvido, résolu, behoben, исправлено",
    "已修复, 已解决, 修正済",
)
DROPPED = phrases('no longer (?:need|plan|track)(?:n?ing)?, (?:delet|remov|cancel+)(?:ed|ing)(?= ["“])')
HEDGE = phrases(
    """not, never, partial(?:ly)?, partly, almost, mostly, nearly, half, once, until, when, if, will, would,
    should, must, be, nicht, pas, não, no, не""",
    r"未, 没, \b\d\d? ?%",
)
CORRECTION = phrases("correct(?:ed|ion), korrektur, corrección, correção, поправка", "更正, 纠正, 訂正, 정정")
WHOLE = _words("""all and auto been bug feature fix fully has implementation is issue migration now phases
    problem project refactoring steps successfully task tested verified was work""")
"""These stand for a whole subject. "Fix completed" speaks of all of it, and "Tests completed" of a part."""
