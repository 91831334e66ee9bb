"""Kernels give what Python gives, and free what they allocate, whether or not they count references."""

import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.core.runtime import _nrt_python, rtsys

from sim.runtime.compiled import inlined, kernel


@inlined
def tail(values, start=1):
    return values[start:]


@inlined
def doubled(values):
    return 2 * values


@inlined
def total(values):
    result = 0.0
    for index, value in enumerate(tail(values, start=0)):
        result += max(index, value)
    return result


@kernel
def borrows(values):
    return total(tail(values))


@kernel
def allocates_within(values):
    result = 0.0
    for _ in range(3):
        result += total(tail(doubled(values))) + total(values[values > 1]) + borrows(values.copy())
    return result


@kernel
def returns_a_view(values):
    return tail(tail(values))


@kernel
def returns_a_view_of_its_own(values):
    return tail(doubled(values))


@kernel
def shifts(values):
    values[1:] = values[:-1]
    return total(values)


@numba.njit
def of_another_library(values):
    return borrows(values) + total(tail(doubled(values)))


def allocations():
    counts = rtsys.get_allocation_stats()
    return np.array([counts.mi_alloc, counts.mi_free])


@pytest.mark.parametrize(
    "function", [borrows, allocates_within, returns_a_view, returns_a_view_of_its_own, shifts, of_another_library]
)
def test_a_kernel_gives_what_python_gives_and_leaks_nothing(function):
    expected, values = function.py_func(np.arange(5.0) ** 2), np.arange(5.0) ** 2
    function(values.copy())
    _nrt_python.memsys_enable_stats()
    before, references = allocations(), sys.getrefcount(values)
    assert np.array_equal(function(values), expected)
    made, freed = allocations() - before
    _nrt_python.memsys_disable_stats()
    assert made == freed
    assert (made == 0) == (function in (borrows, shifts))
    assert sys.getrefcount(values) == references


def test_a_helper_may_print_and_raise(capsys):
    @inlined
    def complain(value):
        print("got", value)
        raise ValueError("too large")

    with pytest.raises(ValueError, match="too large"):
        kernel(lambda value: complain(value))(2.5)
    assert capsys.readouterr().out == "got 2.5\n"


def test_ctrl_c_does_not_wait_for_a_long_call_into_c():
    program = """
import hashlib, signal, sys, threading
from sim.runtime.interrupts import interruptibly, run_stoppably
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
def command():
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    return interruptibly(lambda: hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1))  # most of an hour
sys.exit(run_stoppably(command))
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=120).returncode == 130
