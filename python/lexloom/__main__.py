"""The `lexloom` command."""

import signal
import sys

from lexloom._native import run_command


def main() -> None:
    # Python's handler would run only after the command had finished. If Ctrl-C is ignored, as in
    # a background job, it stays so.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(run_command(sys.argv))


if __name__ == "__main__":
    main()
