"""A memory in which a plan is overtaken under another subject, and what a model might say of it."""

from tests.support.sketch import Sketch


def with_claims(sketch, subject, claims):
    sketch.entity(subject, name=subject)
    for key, text in claims.items():
        sketch.claim(key, "log", content=f"{subject}: {text}").link(key, "CONCERNS", subject)
    return sketch


def project():
    plan = {"dig": "Dig the footings", "pour": "Pour the concrete", "heading": "Miscellany"}
    bridge = {"open": "Traffic crosses it daily", "toll": "Drivers pay a toll"}
    return with_claims(with_claims(Sketch().source("log"), "Plan", plan), "Bridge", bridge)


def finding(kind, lines, certainty="sure", **more):
    return {"kind": kind, "lines": lines, "reason": "As it says.", "certainty": certainty, **more}


NOTHING = {"findings": []}
PLAN_IS_DONE = finding("outdated", [1, 2], by=[4], reason="The bridge is finished.")
