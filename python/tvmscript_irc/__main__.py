"""`python -m tvmscript_irc` is `irc`, for an environment whose scripts are not on the path."""

import os
import sys

from tvmscript_irc import find_irc

os.execv(find_irc(), ["irc", *sys.argv[1:]])
