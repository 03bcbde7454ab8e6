"""Loads jitbt into gdb:  source jitbt-gdb.py"""


def _load_jitbt(script: str) -> None:
    import importlib.util
    import os
    import sys

    if "jitbt" in sys.modules:
        return
    folder = os.path.dirname(os.path.realpath(script))
    spec = importlib.util.spec_from_file_location("jitbt", os.path.join(folder, "jitbt-python", "jitbt", "__init__.py"))
    if spec is None or spec.loader is None or not os.path.exists(spec.origin or ""):
        print(f"jitbt: not loaded: no jitbt-python in {folder}; source the copy that make builds", file=sys.stderr)
        return
    package = sys.modules["jitbt"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    package.install(os.path.join(folder, "libjitbt-gdb.so"))


# When a Python script sources this one, __file__ is still that script.
_load_jitbt(_load_jitbt.__code__.co_filename)
del _load_jitbt
