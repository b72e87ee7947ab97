"""Records what each pass of TVM or tilelang makes of a kernel, and asks irc which one broke it.

    import tvmscript_irc as irc

    with irc.record() as dump:
        tvm.compile(module, target="cuda")  # or tilelang.compile(kernel)
    print(dump.bisect())

Importing this module imports neither compiler.
"""

from tvmscript_irc._command import IrcError, Verdict, bisect, find_irc
from tvmscript_irc._record import Dump, record

__all__ = ["Dump", "IrcError", "Verdict", "bisect", "find_irc", "record"]
