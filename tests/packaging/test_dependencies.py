"""pyproject.toml declares exactly the packages that the program imports."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[2]


def normalised(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_what_is_imported_is_declared_and_nothing_else():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    declared = set(map(normalised, project["dependencies"] + extras["models"] + extras["meaning"]))
    # The meaning extra is not installed here, and its packages have the names of their modules.
    providers = packages_distributions()
    modules = grimp.build_graph("engramscope", include_external_packages=True, cache_dir=None).modules
    foreign = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names - {"engramscope"}
    imported = {normalised(name) for module in foreign for name in providers.get(module, [module])}
    # The driver loads its Rust extension by itself, and cryptography is named only to limit its version.
    assert imported | {"neo4j-rust-ext", "cryptography"} == declared
