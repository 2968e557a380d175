"""The window. Nothing outside this package imports Qt."""

import builtins

import PySide6  # noqa: F401

# PySide hooks every later import, to read and keep the module's source in case it uses `__feature__`.
# No module here uses it, and the hook costs a tenth of the launch time.
builtins.__import__ = vars(builtins)["__orig_import__"]
