"""The words that the scan knows. All are English, but for the negations."""

from functools import lru_cache

from engramscope.memory.words import stem

_FORMS = """ate eat, eaten eat, began begin, begun begin, bought buy, broke break, broken break,
    brought bring, built build, came come, caught catch, chose choose, chosen choose, drank drink, drew draw,
    drawn draw, drove drive, driven drive, felt feel, flew fly, flown fly, gave give, given give, gone go,
    went go, got get, held hold, kept keep, knew know, known know, lost lose, made make, met meet, paid pay,
    ran run, said say, sang sing, sung sing, saw see, seen see, sent send, sold sell, spent spend,
    spoke speak, spoken speak, swam swim, taught teach, thought think, told tell, took take, taken take,
    won win, wore wear, worn wear, wrote write, written write, children child, people person, men man,
    women woman, allergic allergy, favourite favorite, colour color"""
PLAIN_FORMS = dict(map(str.split, _FORMS.split(",")))
"""What the stemmer cannot bring together."""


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
    | _words("""also although and any anymore anyone anything because both but currently ever further having
    herself him himself however if itself just lately longer m me much myself now or re really recently
    slightly so some still such them themselves then there though too us ve very what when where whereas which
    while who whom whose yet d ll""")
)
CLAUSE_OPENERS = _words(", ; ( ) . although because but however since so though unless until whereas while")
QUALIFIERS = _words("ex except former formerly may might previously rarely seldom without")
"""Small words on which a claim's meaning turns. A claim with one is no repeat of a claim that lacks it."""
CONTRASTS = [_words(pair) for pair in ("all some", "on off", "must can", "is was", "are were", "am was")]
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
    might plan propose recommend should suggest want wish would could""")
OWNING = _words("has have had owns own got adopted adopts bought keeps")
POSSESSIVES = _words("s my his her their our")
MOVES = _words("changed migrated moved switched transferred upgraded downgraded relocated")
"""After these, what follows "from" has ended."""

CHANGES = _words("""adjusted became bumped changed climbed corrected cut decreased delayed doubled
    downgraded dropped expanded extended fell grew grown halved improved increased instead lowered migrated
    moved now postponed promoted pushed raised reached reassigned reduce reduced relocated renamed replaced
    rescheduled revised risen rose shifted shortened shrank slipped switched transferred updated
    upgraded""")
NEWNESS = _stems("new current latest")
RISES = _words("bumped climbed doubled expanded grew grown increased raised risen rose")
FALLS = _words("cut decreased dropped fell halved lowered reduced shortened shrank")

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
"""Words after which a second value is a rival: one is born in one place, but may visit many."""
MANY_VALUES = _stems("""add admire appreciate ask ate attend bought buy collect contain create depend
    discuss eat encourage enjoy explore express feature feel felt find found gave get go got had has hate
    have help interested include join knew know learn like love made make meet mention met need offer
    participate play read receive recommend said saw see send sent share show speak star start suggest
    support take talk thank took tried try value visit want watch went""")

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

_RIVALS = """open closed shut, enabled disabled, on off, up down, true false, alive dead, online offline,
    passed failed, succeeded failed, success failure, approved rejected denied, accepted rejected declined,
    allowed forbidden banned, allowed blocked, public private, present absent, full empty, won lost,
    win lose, winner loser, victory defeat, before after, above below, more less, more fewer, most least,
    higher lower, highest lowest, high low, larger smaller, largest smallest, large small, big small,
    longest shortest, long short, oldest youngest, older younger, oldest newest, first last, early late,
    earlier later, best worst, better worse, good bad, positive negative, favorable negative,
    increase decrease, rose fell, rise fall, gain loss, profit loss, maximum minimum, majority minority,
    love hate, like hate, love dislike, enjoy hate, enjoy dislike, support oppose, praised criticized,
    guilty innocent, convicted acquitted, married single divorced widowed, male female, left right,
    north south east west, northern southern eastern western, hot cold, fast slow, cheap expensive,
    easy difficult, easy hard, strong weak, rich poor, common rare, safe dangerous, required optional,
    mandatory optional, permanent temporary, include exclude, import export, internal external,
    inside outside, indoor outdoor, bought sold, always rarely, healthy sick, healthy down, running down,
    free paid, manual automatic, morning afternoon evening, spring summer autumn winter,
    hourly daily weekly monthly quarterly yearly, gold silver bronze, light dark, tabs spaces,
    red green blue yellow black white orange purple pink brown grey, vegan vegetarian pescatarian"""
RIVALS: dict[str, frozenset[str]] = {}
"""For a stem, those that cannot hold with it."""
for _group in map(_stems, _RIVALS.split(",")):
    for _member in _group:
        RIVALS[_member] = RIVALS.get(_member, frozenset()) | _group - {_member}
_NEGATIVE_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non", "de")


@lru_cache(maxsize=20_000)
def opposites_of(term: str) -> frozenset[str]:
    """Those listed, and the same term with a prefix such as "un" put on or taken off."""
    longer = [prefix + term for prefix in _NEGATIVE_PREFIXES if len(term) > 3]
    shorter = [term.removeprefix(prefix) for prefix in _NEGATIVE_PREFIXES if len(term) > 5]
    return frozenset([*RIVALS.get(term, ()), *longer, *shorter]) - {term}


KINDS_OF = {
    stem(member): stem(kind)
    for kind, members in {
        "pet": "dog cat puppy pup kitten hamster parrot rabbit turtle",
        "child": "son daughter kid baby",
        "sibling": "brother sister",
        "meat": "beef pork chicken steak bacon lamb",
        "alcohol": "beer wine whisky vodka",
    }.items()
    for member in members.split()
}
"""Everyday things that a person is said to have none of, so that "no pets" meets "three dogs"."""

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
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
ORDINALS = {word: number for number, word in enumerate(_ORDINALS.split(), 1)}
MULTIPLES = {"hundred": 1e2, "k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9}
CURRENCIES = _words("$ € £ ¥ ₹ dollars dollar euros euro pounds usd eur gbp")
AT_LEAST = _words("over above least more greater exceeding")
AT_MOST = _words("under below most less fewer")
ROUGHLY = _words("about around approximately nearly roughly almost")
