"""Finds credentials and personal numbers in a text, and masks the credentials.

detect-secrets, phonenumbers and python-stdnum know the shapes. Each is imported only when a text may hold one
of its shapes, and only their patterns and checksums are used, so nothing is ever tried against a server. The
rules for prose, such as "the password is …", are ours.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from engramscope.memory.text import replaced

MASK = "••••••"
"""This has one length for every credential, so that it gives nothing away."""
CARD, ACCOUNT, PHONE, EMAIL = "Card number", "Account number", "Phone number", "E-mail address"
PERSONAL = (CARD, ACCOUNT, PHONE, EMAIL)
"""These kinds are personal data and not credentials. The most harmful comes first."""


class Secret(NamedTuple):
    start: int
    end: int
    kind: str

    @property
    def is_credential(self) -> bool:
        return self.kind not in PERSONAL


def find_secrets(text: str) -> list[Secret]:
    """Finds credentials and personal data, in the order of the text. None overlaps another."""
    credentials = find_credentials(text)
    personal = [
        each
        for each in _joined_overlaps(_personal(text))
        if not any(other.start < each.end and each.start < other.end for other in credentials)
    ]
    return sorted([*credentials, *personal]) if personal else credentials


def find_credentials(text: str) -> list[Secret]:
    return _joined_overlaps([*_known_shapes(text), *_in_prose(text)])


@lru_cache(maxsize=2048)  # The window asks again on every repaint.
def masked(text: str) -> str:
    """Replaces each credential with `MASK`, for showing. Call it before cutting a text short."""
    found = find_credentials(text)
    return replaced(text, (each[:2] for each in found), MASK) if found else text


def masked_value(name: str, value: str) -> str:
    """Masks the value of a cell or property, where only the name may show that it is a credential."""
    before = f"{name}: "
    shown = masked(before + value)
    return shown.removeprefix(before) if shown.startswith(before) else masked(value)


def _joined_overlaps(found: Iterable[Secret]) -> list[Secret]:
    """Joins secrets that overlap. The one that starts first, or was found first, names the kind."""
    kept: list[Secret] = []
    for each in sorted(found, key=lambda each: each.start):
        if kept and each.start < kept[-1].end:
            kept[-1] = kept[-1]._replace(end=max(each.end, kept[-1].end))
        else:
            kept.append(each)
    return kept


_LONG_WORD = re.compile(r"(?<![A-Za-z0-9_+/.:-])[A-Za-z0-9_+/.:-]{20,}=*")
_UNBROKEN = re.compile(r"(?<![A-Za-z0-9])(?:(?=[A-Za-z]*\d)[A-Za-z0-9]{12}|[A-Z]{16}|[A-Za-z]{30})")
_HEX_ID = re.compile(r"(?:[a-z]+[_:-])?[0-9a-f-]+[.:]?")
_PASSWORD_IN_ADDRESS = re.compile(r"://[^\s:/@]{0,100}:([^\s/]{1,200})@")
_PRIVATE_KEY = re.compile(r"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-+([^•]{20,}?)(?:-{1,5}END |$)")
_RANDOM_WORD = re.compile(r"(?<![\w+/.-])[A-Za-z0-9_-]{32,}(?![\w+/]|\.\w)")
_CHANGE_OF_SORT = re.compile(r"(?=[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z])")
_NOT_A_KEY_BEFORE = re.compile(r"(?i)(?:\bid|_id|hash|digest|sum|sha\d*|ssh-\w+|public key)\W{0,3}(?:is )?$")


@cache
def _detectors() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    # An IP address is no credential, our patterns find the next two whole, and Artifactory's matches words.
    unwanted = ("Public IP", "Private Key", "Basic Auth", "Artifactory", "IBM Cloud IAM", "NPM")
    classes: dict[str, type] = get_mapping_from_secret_type_to_class()
    return [
        (kind, pattern)
        for kind, detector in sorted(classes.items())
        if hasattr(detector, "denylist") and not kind.startswith(unwanted)
        for pattern in detector().denylist
    ]


def _known_shapes(text: str) -> Iterator[Secret]:
    if "@" in text:
        for found in _PASSWORD_IN_ADDRESS.finditer(text):
            if not _PLACEHOLDER.search(found[1]) and found[1].lower() not in ("pass", "password", "pw"):
                yield Secret(*found.span(1), "Password")
    if "PRIVATE KEY" in text:
        yield from (Secret(*found.span(1), "Private key") for found in _PRIVATE_KEY.finditer(text))
    for word in _LONG_WORD.finditer(text) if max(map(len, text.split()), default=0) >= 20 else ():
        if _UNBROKEN.search(word[0]) and not _HEX_ID.fullmatch(word[0]):
            yield from _shapes_at(text, *word.span())


def _shapes_at(text: str, start: int, end: int) -> Iterator[Secret]:
    """Runs the detectors on one long word and the little before it, where some expect the key's name.

    They are not shown the whole text, because some are slow on long ones.
    """
    for kind, pattern in _detectors():
        for found in pattern.finditer(text, max(0, start - 50), min(end + 1, start + 2000)):
            # A long group is the key after its name, and a short one only the key's prefix.
            first, last = found.span(1 if pattern.groups and len(found[1] or "") >= 20 else 0)
            is_within_word = first > 0 and text[first - 1].isalnum() and not text[first].isdigit()
            if last > start and not is_within_word and not _PLACEHOLDER.search(text[first:last]):
                yield Secret(first, max(last, start + len(text[start:end].rstrip(".:"))), kind)
    for found in _RANDOM_WORD.finditer(text, start, end + 2):
        if _is_random(found[0]) and not _NOT_A_KEY_BEFORE.search(text, max(0, start - 20), found.start()):
            yield Secret(*found.span(), "Key or token")


def _is_random(word: str) -> bool:
    """Spots a key by its entropy, as most vendors have no detector. Hashes and UUIDs use too few symbols."""
    from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString

    detector = Base64HighEntropyString()
    is_jumbled = len(_CHANGE_OF_SORT.findall(word)) > len(word) / 4.5
    return is_jumbled and detector.calculate_shannon_entropy(word) > detector.entropy_limit


_PASSWORD = (
    "password|passwd|pwd|passphrase|passcode|_pass|passwort|kennwort|contraseña|senha|mot de passe|wachtwoord"
    "|hasło|mật khẩu|пароль|密码|密碼|パスワード|비밀번호"
)
_NAMED_KEY = (
    "(?:api|access|secret|licen[cs]e|master|encryption|signing|private|account)[ _-]?key"
    "|(?:root|admin|api|access|auth|bot|refresh)[ _-]?token"
    "|(?:client|jwt|api|app|webhook|signing)[ _-]?secret"
)
# This is far cheaper to search for than `_CUE`, which cannot match without it.
_HINT = re.compile(rf"{_PASSWORD}|key|token|secret|bearer|pin\b|cred|login| code")
_CUE = re.compile(
    rf"(?i)(?:(?P<password>{_PASSWORD})|(?P<named>{_NAMED_KEY})|(?P<pair>\b(?:credentials?|creds|login))"
    r"|(?P<pin>\b(?:pin(?: code| number)?|(?:door|alarm|gate|safe|access|security|recovery) code))"
    r"|token|secret|bearer|(?<![a-z])key)(?![a-z])"
)
_LINK = (
    r"(?:(?:(?:is|was|has been) )?(?:set|reset|changed|rotated|updated|hard-?coded|defaults?) (?:to|as)"
    r"|is|was|are|es|é|ist|lautet|est|là)(?: (?:now|still|currently|just))?:? "
)
_VALUE = r"""(?:\\?["'`“‘«](?P<quoted>[^"'`”’»\n\\]{1,200})\\?["'`”’»]|(?P<bare>[^\s"'`“”，。]{1,500}+))"""
_OWNER = r"(?: (?:for|of|to|on|in|at|de|del|do|da|für|du)(?: [\w.@'’/-]{1,40}){1,5}?| \([^()\n]{1,40}\))"
_SIGN = r"""[\\"'*]{0,2} ?(?:=>|:=|[:=：是为は])\**[ \t]*"""
_STATED = re.compile(rf"""(?i){_OWNER}??(?:{_SIGN}| {_LINK}|['’]s | [-–—] ){_VALUE}""")
_ADJACENT = re.compile(rf" {_VALUE}")
_LATER = re.compile(
    r"(?i)(?! (?:field|column|hash|polic|reset|manager|file|variable|fix|rule|prompt|page|form|length|auth))"
    rf"""[^.;\n]{{0,60}}?\b(?:is|(?:to|default|currently|value)(?=:? ["'`“‘])):? {_VALUE}"""
)
_BEFORE = re.compile(rf"(?<!\S){_VALUE} (?:as|is) (?:my|your|his|her|their|our|its|the) (?:\w+ )?$")
_PLACEHOLDER = re.compile(
    r"^[$%]\{?[A-Za-z_]+\}?%?$|^[<{\[(]|\$[{(]|\{\{|^\$?[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|\*{3}|•|…|\.\.\."
    r"|(?i:x{4}|^x+$|^your|[_-]here$|redacted|placeholder|\[erased)"
)
_REFERENCE = re.compile(
    r"^(?:[~.]{0,2}/|\.\w|\w+://|[A-Z]:\\)|^[A-Za-z_][\w.]*[(\[]|^[a-z_]+(?:\.[A-Za-z_]+)+$|^[a-z-]+(?:/[a-z_-]+)+$"
    r"|^v?\d+(?:\.\d+)+$|^\d{4}-\d\d-\d\d|^\d+-?(?:[a-z]{1,2}|bits?|bytes?|char\w*|digits?|days?)$|^\d+[-+]\d{0,2}$"
    r"|(?i:^(?:sha|aes|rsa|hs|rs|es|md|base|argon|pbkdf|oauth|utf|ed)-?\d+[a-z]{0,2}(?:-\w+)?$)"
)
_DESCRIPTION = re.compile(
    r"(?i).*(?:ed|ing|ble|ly|ory|ive|less|ful|ous|ent|ion|al|ad[oa])|(?:in|un)?(?:valid|correct|secure|safe|set|known)"
    r"|weak|strong|wrong|empty|blank|none|null|true|false|random|unique|long|short|same|secret|private|public|fine"
    r"|good|okay|ready|hidden|broken|stolen|lost|gone|forgotten|reset|default|string|text|plaintext|[bs]crypt|vault"
    r"|here|there|below|above|elsewhere|simple|complex|static|dynamic|temporary|done|todo|easy|hard|1password"
    r"|left|kept|held|shown|given|taken|chosen|written|read"
)
_MIXED = re.compile(r"[A-Za-z]\d|\d[A-Za-z]")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_END_OF_CLAUSE = re.compile(r"[.,;!)\"']|\s*(?:$|\n|\()| (?:and|but) |です")


def _in_prose(text: str) -> Iterator[Secret]:
    if not _HINT.search(text.lower()):
        return
    for cue in _CUE.finditer(text):
        forms = [form.match(text, cue.end()) for form in (_STATED, _ADJACENT)]
        if cue["password"]:
            before = max(0, cue.start() - 80)
            forms += [_LATER.match(text, cue.end()), _BEFORE.search(text, before, cue.start())]
        for found in filter(None, forms):
            if secret := _credential_beside(cue, found):
                yield secret
                break


def _credential_beside(cue: re.Match[str], found: re.Match[str]) -> Secret | None:
    """Returns the value that was found beside a cue such as "password", if it looks like a credential."""
    is_quoted = found["quoted"] is not None
    start = found.start("quoted" if is_quoted else "bare")
    value = found["quoted"] or found["bare"].rstrip(".,;:)]}\\").removesuffix("です")
    if value.count("(") > value.count(")") and found.string.startswith(")", start + len(value)):
        value += ")"
    if not cue["password"] and not is_quoted:
        value = re.split(r"[&;,]", value)[0]
    if len(value) < 3 or _PLACEHOLDER.search(value) or _REFERENCE.search(value):
        return None
    end, is_stated = start + len(value), found.re is _STATED
    if cue["password"]:
        ends_clause = is_stated and bool(_END_OF_CLAUSE.match(found.string, end))
        is_password = is_quoted or _is_password(value, is_stated, ends_clause)
        return Secret(start, end, "Password") if is_password else None
    if cue["pin"]:
        return Secret(start, end, "PIN") if re.fullmatch(r"\d[\d -]{2,}\d#?", value) else None
    if cue["pair"]:
        pair = re.fullmatch(r"([\w.@-]+)[/:]([^/\s]{3,})", value)
        is_told = pair and (pair[1] == pair[2] or _is_password(pair[2], is_stated=False, ends_clause=False))
        return Secret(end - len(pair[2]), end, "Password") if pair and is_told else None
    is_assigned = _has_digit(value) or found.string[start - 1] == "="
    is_named = bool(cue["named"]) and (is_quoted or (is_stated and len(value) >= 8 and is_assigned))
    is_key = " " not in value and (is_named or _is_key(cue[0], value))
    return Secret(start, end, "Key or token") if is_key else None


def _is_password(value: str, is_stated: bool, ends_clause: bool) -> bool:
    is_description = _DESCRIPTION.fullmatch(value) and not _has_digit(value)
    if len(value) < 4 or is_description or value.lower() == "1password":
        return False
    is_odd = _has_digit(value) or bool(re.search(r"[!@#$%^&*+?]", value))
    if is_stated:
        return is_odd or (ends_clause and value.isascii())
    return is_odd and len(value) >= 6 and any(map(str.isalpha, value))


def _is_key(cue: str, value: str) -> bool:
    """Tells whether the value looks random. After a bare "token", "secret" or "key" is mostly a name."""
    if _UUID.search(value) or (cue.lower() == "key" and _HEX_ID.fullmatch(value)):
        return False
    is_jumbled = any(len(_MIXED.findall(piece)) >= 3 for piece in re.split(r"[-_/.]", value))
    return len(value) >= (20 if cue.lower() == "key" else 10) and is_jumbled


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


_EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%-]{1,64}@(?:[\w-]{1,63}\.){1,6}[A-Za-z]{2,24}(?![\w-]|:[\w~/])")
_NOBODY = re.compile(r"(?i)^git@|no-?reply|@\dx\.")
_DIGITS = re.compile(r"\d(?:[ ().-]{0,2}\d){6}")
_CARD = re.compile(r"(?<![\w.-])(?:[3-6]\d{12,18}|[2-6]\d{3}(?:[ -]\d{3,6}){2,4})(?![\w-]|\.\d)")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")
_PHONE = re.compile(r"(?<![\w+.-])(?:\+\d[\d ().-]{5,22}\d|(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4})(?![\w-])")
_NAMED_NUMBER = re.compile(
    r"(?i)\b(?:(?P<phone>(?:tele)?phone|mobile|cell|tel|fax|whatsapp)|(?:bank account|account|acct|routing)"
    r"(?=[ _](?:number|no\b|#))|bank account|ssn|social security)(?:[ _](?:number|no\.?|#))?(?: is|:|\.)? ?"
    r"(?!\d{4}-\d\d-\d\d)(?P<number>\(?\d(?:[ ()-]{0,2}\d){6,16})(?!\w)"
)


def _personal(text: str) -> Iterator[Secret]:
    if "@" in text:
        yield from (
            Secret(*each.span(), EMAIL) for each in _EMAIL.finditer(text) if not _NOBODY.search(each[0])
        )
    if not _DIGITS.search(text):
        return
    for found in _IBAN.finditer(text):
        from stdnum import iban

        # A word in capitals after the number looks like its last group.
        for number in (found[0], found[0].rpartition(" ")[0]):
            if iban.is_valid(number, check_country=False):
                yield Secret(found.start(), found.start() + len(number), ACCOUNT)
    for found in _CARD.finditer(text):
        from stdnum import luhn

        if 14 <= len(digits := re.sub(r"\D", "", found[0])) <= 16 and luhn.is_valid(digits):
            yield Secret(*found.span(), CARD)
    for found in _PHONE.finditer(text):
        from phonenumbers import PhoneNumberMatcher

        for phone in PhoneNumberMatcher(found[0], "US"):
            yield Secret(found.start() + phone.start, found.start() + phone.end, PHONE)
    for found in _NAMED_NUMBER.finditer(text):
        yield Secret(*found.span("number"), PHONE if found["phone"] else ACCOUNT)
