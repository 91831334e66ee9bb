"""A decorator for the kernels that every tick calls."""

import functools
from typing import Any, cast

import numba

from sim.runtime.compiled import Function


def unchecked(kernel: Function) -> Function:
    """Find the types of a kernel's arguments at its first call only, since that takes longer than most kernels run.

    Every later call must give the same types, and arrays of the same layout. So use it only with the simulator's own
    arrays, never with a user's. Other kernels cannot call the result.
    """

    def first_call(*arguments: Any) -> Any:
        compiled = cast(Any, kernel).compile(tuple(map(numba.typeof, arguments)))
        cast(Any, call).__setstate__((compiled, (), {}, vars(call)))  # from now on there is no Python in between
        return compiled(*arguments)

    call = functools.partial(first_call)
    return cast(Function, functools.update_wrapper(call, kernel, updated=()))
