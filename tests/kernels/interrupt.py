"""Runs a command on a terminal, and presses Ctrl-C once when a progress bar shows. Prints what it wrote."""

import contextlib
import os
import pty
import signal
import sys

child, terminal = pty.fork()
if child == 0:
    signal.alarm(60)
    os.execv(sys.argv[1], sys.argv[1:])
shown, pressed = b"", False
with contextlib.suppress(OSError):
    while piece := os.read(terminal, 4096):
        shown += piece
        if not pressed and b"s left" in shown:
            pressed = os.write(terminal, b"\x03") > 0
sys.stdout.buffer.write(shown)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
