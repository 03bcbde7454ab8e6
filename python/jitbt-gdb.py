"""Loads jitbt into gdb:  source jitbt-gdb.py"""


def _load_jitbt(script: str) -> None:
    import importlib.util
    import os
    import sys

    folder = os.path.dirname(os.path.realpath(script))
    library = os.path.join(folder, "libjitbt-gdb.so")
    if getattr(sys.modules.get("jitbt"), "loaded", ""):
        sys.modules["jitbt"].decline(library)
        return
    # These are left by a copy that failed to load.
    for name in [name for name in sys.modules if name.startswith("jitbt.")]:
        del sys.modules[name]
    spec = importlib.util.spec_from_file_location("jitbt", os.path.join(folder, "jitbt-python", "jitbt", "__init__.py"))
    if spec is None or spec.loader is None or not os.path.exists(spec.origin or ""):
        print(f"jitbt: not loaded: no jitbt-python in {folder}; source the copy that make builds", file=sys.stderr)
        return
    package = sys.modules["jitbt"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    package.install(library)


# When a Python script sources this one, __file__ is still that script.
_load_jitbt(_load_jitbt.__code__.co_filename)
del _load_jitbt
