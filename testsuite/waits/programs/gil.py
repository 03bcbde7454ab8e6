"""One thread has a C mutex and wants the GIL, and another has the GIL and wants the mutex.

Arguments: the library, the switch interval in seconds, and "main" or "own" for the interpreter whose GIL it is.
"""

import sys
import threading

library, interval, where = sys.argv[1:]

SCENE = f"""
import ctypes, json, sys, threading

with_gil, without_gil = ctypes.PyDLL({library!r}), ctypes.CDLL({library!r})
sys.setswitchinterval({interval})
has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
first = threading.Thread(target=without_gil.lock_and_return, name="has the mutex, and a name of many bytes")
first.start()
without_gil.await_lock()
mutex = ctypes.addressof(ctypes.c_int.in_dll(with_gil, "mutex"))
me = threading.get_native_id()
lines = [dict(id=me, label="has the GIL", reason="mutex", object=mutex, waits_for=first.native_id, deadlocked=True)]
lines += [dict(id=first.native_id, label=first.name, reason="GIL", waits_for=me, deadlocked=True, wakes={interval} < 1)]
if not has_gil:
    lines = [dict(what="held by a thread that has ended", id=me, label="has the GIL", reason="mutex", object=mutex)]
    threading.Thread(target=lambda: (first.join(), print("ready", flush=True))).start()
with_gil.lock_with_gil("".join(json.dumps(line) + "\\n" for line in lines).encode() + b"ready\\n" * has_gil)
"""

if where == "main":
    thread = threading.Thread(target=exec, args=(SCENE, {}), name="has the GIL")
else:
    import _interpreters

    # This thread borrows the interpreter from the one that has made it.
    thread = threading.Thread(target=_interpreters.exec, args=(_interpreters.create(), SCENE), name="has the GIL")
thread.start()
thread.join()
