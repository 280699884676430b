"""The `warpfold` command."""

import os
import signal
import sys

from warpfold import _native
from warpfold._runtime import toolkit


def _main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would wait for the command to end
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # as in C, a reader that has had enough ends it quietly
    toolkit.load("libnvrtc")  # the command cannot come back to ask for a wheel's
    return _native.command(b"warpfold", *map(os.fsencode, sys.argv[1:]))


if __name__ == "__main__":
    sys.exit(_main())
