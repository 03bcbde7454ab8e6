# Loads jitbt into every gdb that has Python. To turn that off, set JITBT_AUTOLOAD=0
# in gdb's environment, or delete this file; an upgrade does not bring it back.
import os
import sys

import gdb

# This file outlasts "dpkg --remove", and an old Python cannot parse the plugin.
if (
    os.environ.get("JITBT_AUTOLOAD") != "0"
    and os.path.exists("/usr/lib/jitbt/jitbt-gdb.py")
    and sys.hexversion >= 0x03080000
):
    gdb.execute("source /usr/lib/jitbt/jitbt-gdb.py")
