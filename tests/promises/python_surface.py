"""The public Python names, and all that can be reached from them.

A class is known by the first public path that leads to it, so its own name and module are free to change.
"""

import ast
import dataclasses
import importlib
import inspect
import re
import sys
import textwrap
import typing
from collections import defaultdict, deque
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property
from itertools import islice

from pydantic import BaseModel

from engramscope import api

MODULES = ("api", "wiki", "layout", "agents.cognee.wire")
PROTOCOLS = {
    f"__{name}__"
    for name in ("enter", "exit", "aenter", "aexit", "call", "len", "iter", "getitem", "contains", "bool")
}


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).startswith("engramscope.")


def public_names():
    for path in MODULES:
        module = importlib.import_module(f"engramscope.{path}")
        own = [
            name for name, value in vars(module).items() if re.fullmatch(r"[^_]\w*", name) and is_ours(value)
        ]
        for name in getattr(module, "__all__", own):
            if hasattr(module, name):
                yield f"{path}.{name}", getattr(module, name)


def live_objects(folder):
    """They show the classes of attributes that have no annotation."""
    with api.Workspace.open(api.demo_case_file(reset=True)) as workspace:
        rated = workspace.load()
        request = api.CorrectionRequest(
            target_id="source-poisoned", action="retract", payload={"reason": "Forged"}
        )
        preview, tools = workspace.preview([request]), api.MemoryTools(workspace.store)
        rows = api.chosen_rows(rated, ["rule-poisoned"], 1, api.Filters())
        plan = api.plan_vault(workspace, rated, rows, folder, api.ExportOptions())
        receipt = workspace.commit(preview)
        indexes = [rated.search_index, rated.independence, rated.graph.touching()]
        return [workspace, rated, preview, tools, plan, receipt, workspace.journal(), *indexes]


def classes_held(objects):
    """The classes found in each attribute, by the owner's class and the attribute's name."""
    held, seen, queue = defaultdict(set), {}, deque((None, each) for each in objects)
    while queue:
        place, value = queue.popleft()
        if is_ours(type(value)):
            held[place].add(type(value))
            if id(value) not in seen:
                seen[id(value)] = value
                state = value._asdict() if isinstance(value, tuple) else getattr(value, "__dict__", {})
                queue.extend(((type(value), name), each) for name, each in state.items() if name[0] != "_")
        elif isinstance(value, Mapping | list | tuple):
            queue.extend(
                (place, each) for each in islice(value.values() if isinstance(value, Mapping) else value, 50)
            )
    return held


def classes_in(hint, owner, module):
    if isinstance(hint, typing.ForwardRef):
        hint = hint.__forward_arg__
    if isinstance(hint, str):
        with suppress(NameError):
            return classes_in(eval(hint, vars(sys.modules[module])), owner, module)
        return set()
    if hint is typing.Self:
        return {owner}
    origin = typing.get_origin(hint)
    if origin is typing.Literal:
        return set()
    inner = [classes_in(each, owner, module) for each in typing.get_args(hint)]
    outer = origin or hint
    return set().union(*inner, [outer] if inspect.isclass(outer) and is_ours(outer) else [])


def parameters(function, *, is_method=False):
    """As in a signature, with `=` after those that are optional."""
    words, found = [], list(inspect.signature(function).parameters.values())[is_method:]
    for each in found:
        if each.kind is each.KEYWORD_ONLY and not any(word[0] == "*" for word in words):
            words.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        name = "_" if each.kind is each.POSITIONAL_ONLY else each.name
        words.append(stars + name + "=" * (each.default is not each.empty))
    return " ".join(words)


def of_function(function, owner=None, *, is_method=False):
    hint = inspect.signature(function).return_annotation
    member = {
        "takes": parameters(function, is_method=is_method),
        "gives": classes_in(hint, owner, function.__module__),
    }
    return member | ({"is": ["async"]} if inspect.iscoroutinefunction(function) else {})


def of_attribute(value, owner):
    if isinstance(value, property | cached_property):
        return {
            "gives": of_function(value.fget if isinstance(value, property) else value.func, owner)["gives"]
        }
    if isinstance(value, staticmethod | classmethod):
        return of_function(value.__func__, owner, is_method=isinstance(value, classmethod)) | {
            "is": ["static"]
        }
    return of_function(value, owner, is_method=True) if inspect.isfunction(value) else {}


def set_on_self(cls):
    """The instance attributes that the class's methods assign, each with its annotation if it has one."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(cls)))
    except OSError:
        return {}
    hints = {
        node.target: ast.unparse(node.annotation)
        for node in ast.walk(tree)
        if isinstance(node, ast.AnnAssign)
    }
    given = getattr(vars(cls).get("__init__"), "__annotations__", {})
    found = {}
    for node in ast.walk(tree):
        is_assigned = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if is_assigned and ast.unparse(node.value) == "self":
            found[node.attr] = found.get(node.attr) or hints.get(node) or given.get(node.attr)
    return found


def members_of(cls, held):
    members = {}
    for base in filter(is_ours, reversed(cls.__mro__)):
        for name, value in vars(base).items():
            if (name[0] != "_" and not name.startswith("model_")) or name in PROTOCOLS:
                members[name] = of_attribute(value, cls)
        for name, hint in (set_on_self(base) | inspect.get_annotations(base)).items():
            if name[0] != "_":
                members[name] = {"gives": classes_in(hint, cls, base.__module__) | held[cls, name]}
    if issubclass(cls, Enum):
        members |= {name: {"is": [repr(each.value)]} for name, each in cls.__members__.items()}
    if issubclass(cls, BaseModel):
        for name, field in cls.model_fields.items():
            members[name] = {"gives": classes_in(field.annotation, cls, cls.__module__) | held[cls, name]}
    for place, name in enumerate(getattr(cls, "_fields", ())):
        members[name]["is"] = [f"item {place}"]
    return members


def of_public_class(cls, public):
    kinds = [path for path, each in public.items() if each in cls.__mro__[1:]]
    kinds += [each.__name__ for each in (BaseModel, Exception, Enum, str, tuple) if issubclass(cls, each)]
    member = {"gives": {cls}, "is": kinds + ["dataclass"] * dataclasses.is_dataclass(cls)}
    if not issubclass(cls, Enum | BaseException) and not getattr(cls, "_is_protocol", False):
        member["takes"] = parameters(cls)
    return member


def python_surface(folder):
    """Members by owner. The owner "" holds the public names themselves."""
    public, held = dict(public_names()), classes_held(live_objects(folder))
    names = {}
    for path, thing in public.items():
        if inspect.isclass(thing):
            names[path] = of_public_class(thing, public)
        else:
            names[path] = of_function(thing) if inspect.isfunction(thing) else {}
    paths = {thing: path for path, thing in reversed(public.items()) if inspect.isclass(thing)}
    queue = deque([("", names), *((path, members_of(cls, held)) for cls, path in reversed(paths.items()))])
    surface = {}
    while queue:
        owner, members = queue.popleft()
        for name, member in sorted(members.items()):
            classes = sorted(member.pop("gives", ()), key=lambda cls: cls.__name__)
            for place, cls in enumerate(classes):
                if cls not in paths:
                    path = f"{owner}.{name}".lstrip(".") + "()" * ("takes" in member)
                    paths[cls] = path + f"|{place + 1}" * (place > 0)
                    queue.append((paths[cls], members_of(cls, held)))
            member["gives"] = [paths[cls] for cls in classes]
        surface[owner] = {
            name: {key: value for key, value in member.items() if value != []}
            for name, member in members.items()
        }
    return surface


def broken_calls(then, now):
    """The ways in which a call that fitted one list of parameters may not fit the other."""

    def parsed(text):
        words = text.split()
        ordered = words[: next((n for n, word in enumerate(words) if word[0] == "*"), len(words))]
        optional = {word.rstrip("="): word[-1] == "=" or word[0] == "*" for word in words if word != "*"}
        return [word.rstrip("=") for word in ordered], optional

    (old_order, old), (new_order, new) = parsed(then), parsed(now)
    yield from (f"lost the parameter {name}" for name in old if name not in new)
    yield from (f"now requires {name}" for name in new if not new[name] and old.get(name, True))
    if new_order[: len(old_order)] != old_order:
        yield f"no longer starts with ({', '.join(old_order)})"


def broken_in_python(then, now):
    """Follows the same paths through both surfaces."""
    problems, seen, queue = [], set(), deque([("", "", "")])
    while queue:
        path, old_owner, new_owner = queue.popleft()
        if (old_owner, new_owner) in seen:
            continue
        seen.add((old_owner, new_owner))
        for name, old in then[old_owner].items():
            here, new = f"{path}.{name}".lstrip("."), now[new_owner].get(name)
            if new is None:
                problems.append(f"{here} is gone")
                continue
            problems += [f"{here} is no longer {x}" for x in old.get("is", ()) if x not in new.get("is", ())]
            if "takes" in old:
                faults = broken_calls(old["takes"], new["takes"]) if "takes" in new else ["cannot be called"]
                problems += [f"{here} {fault}" for fault in faults]
            for target in old.get("gives", ()):
                wanted = then[target].keys()
                fits = [
                    (len(wanted & now[each].keys()), -len(now[each]), each) for each in new.get("gives", ())
                ]
                if fits:
                    queue.append((here + "()" * ("takes" in old and here != target), target, max(fits)[-1]))
                else:
                    problems.append(f"{here} no longer gives what {target} offered")
    return problems
