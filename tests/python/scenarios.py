"""What needs a process of its own: forks, signals and exit. The argument names the function to run."""

import contextlib
import itertools
import multiprocessing
import os
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np

import warpfold as wf
from warpfold import compute
from warpfold._runtime.forks import lock

ONES = np.ones(1 << 21, np.int64)  # enough for the pool's threads


def total(extra):
    return int(wf.reduce(wf.TransformIterator(ONES, lambda v: v + extra)))


def negates():
    return wf.transform("neg", ONES[:1]) == -1


def in_a_child(check):
    if (child := os.fork()) == 0:
        signal.alarm(100)
        os._exit(0 if check() else 1)
    assert os.waitpid(child, 0)[1] == 0


def before_the_next_compile(command):
    Path("armed").touch()
    Path("cc").write_text(f'#!/bin/sh\nif rm armed 2>/dev/null; then {command}; fi\nexec cc "$@"\n')
    Path("cc").chmod(0o700)
    wf.configure(cc="./cc", cache_size=0)
    wf.clear_caches()


def fork_during_the_first_translation():
    importing, forking = threading.Event(), threading.Event()

    def pause(event, arguments):
        if event == "import" and arguments[0] == "warpfold._operators.translate.frame":
            importing.set()
            forking.wait()

    sys.addaudithook(pause)
    os.register_at_fork(before=forking.set)
    threading.Thread(target=total, args=(1,)).start()
    importing.wait()
    in_a_child(lambda: total(2) == 3 * ONES.size)


def fork_during_calls():
    def work():
        while not done.is_set():
            assert total(1) == 2 * ONES.size

    done = threading.Event()
    threading.Thread(target=work).start()
    try:
        for _ in range(3):
            in_a_child(lambda: total(2) == 3 * ONES.size)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(total, range(4)) == [ONES.size * k for k in range(1, 5)]
    finally:
        done.set()


def fork_during_a_compile():
    """The child needs the kernel that a thread of its parent is building."""
    os.mkfifo("pause")
    before_the_next_compile("cat pause")
    threading.Thread(target=negates).start()
    with open("pause", "w"):
        in_a_child(negates)


def fork_while_a_compiler_logs():
    """As Numba's does under the package's lock, in a program that imported logging later than the package."""
    import logging

    def compile_and_log():
        with lock:
            compiling.set()
            forking.wait()
            time.sleep(0.05)  # for the other hooks to run
            logging.getLogger("compiler")

    compiling, forking = threading.Event(), threading.Event()
    os.register_at_fork(before=forking.set)
    threading.Thread(target=compile_and_log).start()
    compiling.wait()
    in_a_child(lambda: True)


def forks():
    fork_while_a_compiler_logs()
    fork_during_the_first_translation()
    fork_during_calls()
    fork_during_a_compile()


def interrupts():
    """Ctrl-C for the group that this process leads, as from a terminal, then for this process alone."""
    assert os.getpgrp() == os.getpid()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    wf.configure(debug="log")
    wf.set_log_function(lambda line: None)  # which is the first Python code to run after the signal
    for command in (f"kill -INT -{os.getpid()}; sleep 1000", f"kill -INT {os.getpid()}"):
        before_the_next_compile(command)
        try:
            negates()
        except KeyboardInterrupt as interrupt:
            assert interrupt.__context__ is None
        else:
            raise AssertionError("the signal was lost")
        assert negates()


def exit_during_calls():
    def compile_anew(**options):
        op = wf.COperator(f"int64_t f(int64_t x) {{ return x + {next(serials)}; }}", "f")
        compute.make_unary_transform(d_in=ONES, d_out=ONES, op=op, **options)

    def compile_for_a_gpu():
        with contextlib.suppress(RuntimeError):  # without NVRTC
            compile_anew(compute_capability=90)

    def queue_on_the_default_device():
        items = {"d_in": wf.CountingIterator(0), "d_out": wf.DiscardIterator()}
        compute.unary_transform(**items, op=lambda v: v * v, num_items=1 << 16)

    def repeat(action):
        action()
        started.wait()
        while True:
            action()

    wf.configure(cache_size=0)
    actions = compile_anew, compile_for_a_gpu, queue_on_the_default_device
    serials, started = itertools.count(), threading.Barrier(len(actions) + 1)
    for action in actions:
        threading.Thread(target=repeat, args=(action,), daemon=True).start()
    started.wait(100)
    while not os.listdir(os.environ["TMPDIR"]):  # until a compiler is at work
        pass


if __name__ == "__main__":
    globals()[sys.argv[1]]()
