"""numba's compiler, arranged so that a kernel and its helpers are optimised once, together.

By itself, numba optimises every helper with all that it calls, makes machine code and a C wrapper for it, and does so
again for each kind of caller. Here a helper stays plain LLVM code until a kernel links it. That halves the time.
"""

import functools
import gc
from collections.abc import Callable
from typing import Any

from llvmlite.binding import Linkage
from numba.core import compiler, imputils, typed_passes, types, utils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typing.templates import AbstractTemplate, fold_arguments

from sim.runtime.borrowing import holds_memory, lends_arguments, only_borrows
from sim.runtime.interrupts import interruptibly

ERROR_MODEL = "numpy"  # dividing by zero gives infinity, and raises nothing


class Kernel(CPUDispatcher):
    """A compiled function for Python to call. To another kernel it is a helper."""

    def __init__(self, function: Callable[..., Any]) -> None:
        options = {"nopython": True, "error_model": ERROR_MODEL, "no_cfunc_wrapper": True}
        super().__init__(function, targetoptions=options, pipeline_class=_KernelCompiler)

    @functools.cached_property
    def _numba_type_(self) -> Any:
        return helper_type(self.py_func)


def helper_type(function: Callable[..., Any]) -> Any:
    """The type by which compiled code calls this function."""

    class Template(AbstractTemplate):
        key, metadata = function, {}  # type: ignore[var-annotated]

        def generic(self, arguments: Any, keywords: Any) -> Any:
            given, default = lambda _, __, kind: kind, lambda _, __, value: types.Omitted(value)
            folded = fold_arguments(utils.pysignature(function), arguments, keywords, given, default, None)
            return _helper(function, folded).signature

        def get_impl_key(self, signature: Any) -> Any:
            return _helper(function, signature.args)

    return types.Function(Template)


class _Helper:
    """A function that is compiled for some types of arguments. Calling it writes the code that calls the function."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        flags = compiler.Flags()
        flags.nrt = flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.error_model = ERROR_MODEL
        contexts = cpu_target.typing_context, cpu_target.target_context
        result = compiler.compile_extra(*contexts, function, arguments, None, flags, {}, pipeline_class=_Compiler)
        self.signature = result.signature.replace(pysig=utils.pysignature(function))
        self.borrows = not result.target_context.enable_nrt
        self.libs, self._environment = [result.library, *result.library.needed()], result.environment
        self._call = imputils.user_function(result.fndesc, self.libs)
        cpu_target.target_context._defns[self].append(self, arguments)

    def __call__(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = self._call(context, builder, signature, values)
        return imputils.impl_ret_borrowed(context, builder, signature.return_type, value) if self.borrows else value


_helper = functools.cache(_Helper)


class _HelperLibrary(JITCodeLibrary):
    counts_references = True

    def _optimize_functions(self, module: Any) -> None:
        """Remove needless counting now, as it would hinder the later optimisations."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if self.counts_references and not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def needed(self) -> list[Any]:
        """The code of all that this calls, however indirectly. numba's own comes last: it is linked only if used."""
        return sorted(dict.fromkeys(self._linking_libraries), key=lambda other: not isinstance(other, _HelperLibrary))

    def finalize(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage == Linkage.external:
                function.linkage = Linkage.weak_odr
        self._shared_module, self._finalized = self._final_module, True


class _KernelLibrary(_HelperLibrary):
    def finalize(self) -> None:
        self._own = {function.name for function in self._final_module.functions if not function.is_declaration}
        self._linking_libraries = self.needed()
        JITCodeLibrary.finalize(self)

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not (function.is_declaration or function.name in self._own or function.name.startswith("NRT_")):
                function.linkage = Linkage.internal  # so that LLVM inlines it where that pays, and then drops it
        passes, builder = self._codegen._module_pass_manager()
        interruptibly(lambda: passes.run(self._final_module, builder))

    def _finalize_specific(self) -> None:
        interruptibly(super()._finalize_specific)


@register_pass(mutates_CFG=True, analysis_only=False)
class _CountOrBorrow(FunctionPass):
    """Takes the place of numba's pass that fuses arithmetic on arrays, of which a function that borrows has none."""

    _name = "glovesim_count_or_borrow"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        borrowing = state.targetctx.subtarget(enable_nrt=False)
        may_borrow = state.flags.no_cpython_wrapper or (lends_arguments(state) and not holds_memory(state.return_type))
        if may_borrow and only_borrows(state):
            state.targetctx, state.library.counts_references = borrowing, False
            return False
        if may_borrow:  # then Python's call need not allocate a counter for each array
            state.targetctx = state.targetctx.subtarget(create_cpython_wrapper=borrowing.create_cpython_wrapper)
        return bool(typed_passes.NopythonRewrites().run_pass(state))


class _Compiler(compiler.CompilerBase):
    library_class: Any = _HelperLibrary

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [
            (_CountOrBorrow if step is typed_passes.NopythonRewrites else step, title)
            for step, title in pipeline.passes
            if step is not typed_passes.AnnotateTypes
        ]
        pipeline.finalize()
        return [pipeline]


class _KernelCompiler(_Compiler):
    library_class = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # it would search the compiler's many objects again and again, for a tenth of the time
        try:
            result = super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()
        for environment in result._find_referenced_environments():  # a helper needs its own to print
            result.codegen.set_env(environment.env_name, environment)
        return result
