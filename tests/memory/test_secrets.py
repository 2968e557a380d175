"""The made-up keys are put together from pieces, so that no scanner takes this file for a leak."""

import random
import string

import pytest

from engramscope.memory.secrets import ACCOUNT, CARD, EMAIL, MASK, PHONE, find_secrets, masked


def jumble(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


HASH, UUID = jumble(40, "0123456789abcdef"), "3f2b8c1e-9a4d-4e7b-8c55-0d1e2f3a4b5c"
CREDENTIALS = [
    ("The warehouse database password is {}", "Not-A-Real-Pw-01"),
    ("The password for the staging database is {}.", "made-up-99"),
    ("Her wifi password is {}", "swordfish"),
    ("The passphrase was changed to “{}” on Monday", "four made up words"),
    ("Router password is hard-coded to '{}' for now", "letmein"),
    ("Move the console password to the vault (factory default '{}')", "letmein"),
    ("Log in as ops with password {} and wait", "madeup42"),
    ("The database password that she gave me is {}", "Made!up(7)"),
    ("He uses {} as his mail password", "Madeup2019"),
    ("SECRET_KEY={}", "made-up-words"),
    ("**Password:** {}", "madeup42!"),
    ("export DB_PASSWORD={}", "madeup42"),
    ('{{"user": "ops", "password": "{}"}}', "made up"),
    ("La contraseña del servidor es {}", "inventada7"),
    ("数据库密码是{}。", "madeup42"),
    ("Staging login: ops/{}", "madeup42"),
    ("The door code is {}.", "4711"),
    ("Search API key: {}", "sk-" + "test-EXAMPLE" + "0" * 18),
    ("The weather API key is {}", jumble(32, "0123456789abcdef")),
    ("The admin token '{}' opens it", "letmein"),
    ("Authorization: Bearer {}", jumble(24, "abcdef0123")),
    ("GET /v1?token={}&page=2", jumble(24, "abcdef0123")),
    ("Use postgres://ops:{}@db.example.com/main", "madeup"),
    ("Deploys use {}.", "AK" + "IA" + jumble(16, string.ascii_uppercase)),
    ("Push with {}, not by hand", "gh" + "p_" + jumble(36)),
    ("Bill with {}", "sk" + "_live_" + jumble(60)),
    ("The bot has {}", "xo" + "xb-1234-5678-" + jumble(24)),
    ("The session had {}", "ey" + "JhbGciOiJub25lIn0.ey" + "JzdWIiOiJ4In0." + jumble(43)),
    ("The model is called with {} today", "sk-" + "ant-api03-" + jumble(90)),
    (
        "-----BEGIN RSA PRIV" + "ATE KEY-----{}-----END RSA PRIVATE KEY-----",
        f"\n{jumble(64)}\n{jumble(30)}\n",
    ),
]
INNOCENT = [
    f"Fixed in commit {HASH}",
    f"The password fix is {HASH[:7]}",
    f"The request token is {UUID}",
    f"The cache key is {HASH}",
    f"The document's id is {jumble(44)}",
    f"See https://docs.example.com/d/{jumble(44)}/edit",
    "The password is stored in the vault",
    "The password is required.",
    "The password is left for the keyring",
    "The password field is 'password_hash'",
    "Secret: k8s-tls-v1alpha1",
    "The password is in 1Password",
    "Password: <your password>",
    "password=${DB_PASSWORD}",
    "The API key is OPENAI_API_KEY",
    "API key: your-api-key-here",
    "api_key = os.environ['KEY']",
    "The secret key is in /etc/app/key2.pem",
    "Password hashing: argon2id",
    "The password is 12+ characters long",
    "Kubernetes secret: 'tls-cert-v2'",
    "The access token is 256-bit",
    "Use postgres://user:password@localhost/db",
    "The prompt has 43680 tokens",
    "Pin numpy to 2.4.6",
    "Renamed to AbstractSingletonProxyFactoryBean2Configuration",
    "Clone git@github.com:acme/shop.git and install left-pad@1.3.0",
    "It ran at 1767225600000, on 2026-01-01 12:30:45 +0100, from 192.168.100.200",
    "Order 4111 1111 1111 1112 has shipped",
]


@pytest.mark.parametrize(("sentence", "credential"), CREDENTIALS, ids=[each[0][:30] for each in CREDENTIALS])
def test_a_credential_is_masked_whole_and_the_rest_is_left(sentence, credential):
    shown = masked(sentence.format(credential))
    assert shown == sentence.format(MASK)
    assert masked(shown) == shown


@pytest.mark.parametrize("text", INNOCENT)
def test_what_only_speaks_of_secrets_or_looks_random_is_none(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize(
    ("sentence", "value", "kind"),
    [
        ("She pays with {}.", "4111 1111 1111 1111", CARD),
        ("Pay into {} EUR 20", "BE71 0961 2345 6769", ACCOUNT),
        ("His account number is {}", "31926819", ACCOUNT),
        ("The on-call phone is {}", "+1 202 555 0100", PHONE),
        ("Ring {} after six", "(202) 555-0100", PHONE),
        ("Mobile: {}", "07700 900123", PHONE),
        ("Write to {}.", "ops+night@example.com", EMAIL),
    ],
)
def test_personal_data_is_found_but_not_masked(sentence, value, kind):
    text = sentence.format(value)
    assert [(text[each.start : each.end], each.kind) for each in find_secrets(text)] == [(value, kind)]
    assert masked(text) == text
