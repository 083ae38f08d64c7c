"""Puts each public call through one scenario, in a child process of its own.

usage: scenarios.py SCENARIO [CALL…]

It prints a line for each call that does not end with the status `PASSED`. This process makes no
call itself, so each child also meets whatever Lexloom sets up at first use.
"""

import contextlib
import faulthandler
import gc
import os
import resource
import signal
import sys
import threading
import time
import warnings

from public_calls import CALLS, text_of

# An unusual status, so that a child which ends early with 0 or 1 does not pass.
PASSED = 7
# Large enough for a call to release the GIL and to use helper threads.
USUAL_SIZE = 150_000
# Large enough for most calls' buffers to outgrow the allocator's reserve.
LARGE_SIZE = 5_000_000
# Not a measure of speed: it turns a hang into a failure.
TIMEOUT = 120


def keep_calling(call):
    def repeat():
        while True:
            call()

    threading.Thread(target=repeat, daemon=True).start()


def fork_and_check(check):
    if not (child := os.fork()):
        signal.alarm(TIMEOUT // 2)
        os._exit(PASSED if check() else 1)
    return child


def has_passed(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == PASSED


class SlowExit:
    """Lets other threads ask for the GIL while the interpreter is finalized."""

    def __del__(self, sleep=time.sleep):
        sleep(0.03)


def exit_during_call(make, text):
    keep_calling(make(text))
    time.sleep(0.02)
    sys.slow_exit = SlowExit()
    sys.exit(PASSED)


def fork_during_call(make, text):
    call = make(text)
    children = []
    for _ in range(3):
        keep_calling(call)
        children.append(fork_and_check(lambda: call() == make(text)()))
    assert all(map(has_passed, children))


def interrupt(call, handler):
    """Repeats the call until the signal handler has run, and returns the results of both."""
    seen = []

    def on_signal(*_):
        seen.append(handler())

    signal.signal(signal.SIGVTALRM, on_signal)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.001)
    while True:
        result = call()
        if seen:
            return result, seen[0]


def signal_during_call(make, text):
    call = make(text)
    expected = call()

    # A handler may make the very call that it interrupts.
    assert interrupt(call, call) == (expected, expected)

    # A handler may fork, and then both processes finish the call.
    result, child = interrupt(call, os.fork)
    if not child:
        os._exit(PASSED if result == expected else 1)
    assert result == expected
    assert has_passed(child)

    # Ctrl-C ends the call, and leaves its objects in working order.
    with contextlib.suppress(KeyboardInterrupt):
        interrupt(call, lambda: signal.default_int_handler(signal.SIGINT, None))
        raise AssertionError("Ctrl-C was lost")
    assert call() == expected


@contextlib.contextmanager
def memory_left(size):
    """Lets the address space of the process grow by only `size` bytes."""
    with open("/proc/self/statm") as status:
        used = int(status.read().split()[0]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


def report_unless_out_of_memory(unraisable):
    """Python itself may lack the memory to close a generator that the failed call has dropped."""
    if unraisable.exc_type is not MemoryError:
        sys.__unraisablehook__(unraisable)


def run_out_of_memory(make, text):
    sys.unraisablehook = report_unless_out_of_memory
    call = make(text)
    results = []
    for megabytes in (2, 16, 64):
        with contextlib.suppress(MemoryError), memory_left(megabytes << 20):
            results.append(call())
    expected = call()
    assert all(result == expected for result in results)


SCENARIOS = {
    "exit": (exit_during_call, USUAL_SIZE),
    "fork": (fork_during_call, USUAL_SIZE),
    "signal": (signal_during_call, USUAL_SIZE),
    "memory": (run_out_of_memory, LARGE_SIZE),
}


def main():
    warnings.filterwarnings("ignore", message=".*fork")
    # A child that hangs says where, before the alarm ends it.
    faulthandler.register(signal.SIGALRM, all_threads=False, chain=True)
    scenario, size = SCENARIOS[sys.argv[1]]
    text = text_of(size)
    # The children's collectors then skip the imported objects, and so do not copy their pages.
    gc.freeze()
    for name in sys.argv[2:] or CALLS:
        if not (child := os.fork()):
            signal.alarm(TIMEOUT)
            scenario(CALLS[name], text)
            os._exit(PASSED)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status != PASSED:
            print(f"{name}: status {status}", flush=True)


if __name__ == "__main__":
    main()
