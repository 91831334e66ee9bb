"""Which compiled functions need not count references to arrays.

A function *borrows* if each of its arrays is an argument, a constant or a view of one. The caller keeps those alive, so
the counting can be left out, which makes the function quicker to compile and to run. `state` is numba's record of a
function whose types are known.
"""

from typing import Any

from numba.core import ir, types
from numba.core.registry import cpu_target

_PASSING_ON = {"build_tuple", "cast", "exhaust_iter", "getiter", "iternext", "null", "pair_first"}
_MADE_OF_ARRAYS = types.Array | types.BaseTuple | types.IteratorType | types.Pair


def holds_memory(kind: Any) -> bool:
    """Whether numba counts references to values of this type."""
    return bool(cpu_target.target_context.data_model_manager[kind].contains_nrt_meminfo())


def lends_arguments(state: Any) -> bool:
    """Whether Python can hand over the arguments as they are. A list or a string must be copied."""
    return all(map(_is_lent, state.args))


def only_borrows(state: Any) -> bool:
    """In doubt, the answer is no."""
    for block in state.func_ir.blocks.values():
        for statement in block.body:
            if isinstance(statement, ir.SetItem | ir.StaticSetItem | ir.SetAttr):
                if holds_memory(state.typemap[statement.value.name]):  # an overlapping source is copied first
                    return False
            elif isinstance(statement, ir.Assign) and holds_memory(kind := state.typemap[statement.target.name]):
                is_new = isinstance(statement.value, ir.Expr) and not _is_view(statement.value, state)
                if is_new or not isinstance(kind, _MADE_OF_ARRAYS):
                    return False
    return True


def _is_lent(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_lent, kind))
    return isinstance(kind, types.Array) or not holds_memory(kind)


def _is_view(expression: Any, state: Any) -> bool:
    if expression.op == "getattr":
        return isinstance(state.typemap[expression.value.name], types.Record | types.BaseTuple)
    if expression.op in ("getitem", "static_getitem"):  # an array of indices makes a copy
        index = expression.index if expression.op == "getitem" else expression.index_var
        return index is None or not holds_memory(state.typemap[index.name])
    if expression.op == "call":
        callee = state.typemap[expression.func.name]
        if not isinstance(callee, types.Function):
            return False
        helper = callee.get_impl_key(state.calltypes[expression])
        return callee.typing_key in (enumerate, zip) or getattr(helper, "borrows", False)
    return expression.op in _PASSING_ON
