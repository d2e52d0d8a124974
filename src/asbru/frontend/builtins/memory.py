"""Atomics and barriers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from asbru.frontend.builtins.bodies import effect, query
from asbru.frontend.builtins.declaration import NEVER, Body, Since, declare
from asbru.frontend.builtins.overload import HIGHP
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr

_BUFFERS: Final = Since(310, 430, "ARB_shader_storage_buffer_object ARB_compute_shader")
_COUNTERS: Final = Since(310, 420, "ARB_shader_atomic_counters")
_COMPUTE: Final = Since(310, 430, "ARB_compute_shader", "compute")
_BARRIERS: Final = Since(310, 430, "ARB_compute_shader")

# What follows `atomic` in a function's name, and in an intrinsic's.
ATOMICS: Final = {
    "Add": "add",
    "Min": "min",
    "Max": "max",
    "And": "and",
    "Or": "or",
    "Xor": "xor",
    "Exchange": "exchange",
    "CompSwap": "comp_swap",
}


def atomic_operation(operation: str, base: str) -> str:
    """The suffix of the intrinsic for an operation of `ATOMICS`, on ints or on uints."""
    return base[0] + operation if operation in ("min", "max") else operation


def _atomic(operation: str) -> Callable[..., Instr]:
    def body(b: Builder, place: Deref, *operands: Instr) -> Instr:
        sources: list[Instr] = [place, *operands]
        name = f"deref_atomic_{atomic_operation(operation, place.type.base)}"
        return b.intrinsic(name, sources, 1)

    return body


def _subtract_from_counter(b: Builder, counter: Deref, amount: Instr) -> Instr:
    return b.intrinsic("atomic_counter_add_deref", [counter, b.ineg(amount)], 1)


def _declare_counter(name: str, operands: int, body: Body) -> None:
    parameters = "atomic_uint" + ", uint" * operands
    extension = Since(NEVER, NEVER, "ARB_shader_atomic_counter_ops")
    declare(f"uint atomicCounter{name}({parameters})", body, Since(NEVER, 460), HIGHP, False)
    declare(f"uint atomicCounter{name}ARB({parameters})", body, extension, HIGHP, False)


for _name, _operation in ATOMICS.items():
    _operands = 2 if _name == "CompSwap" else 1
    declare(f"Z atomic{_name}(memory Z{', Z' * _operands})", _atomic(_operation), _BUFFERS, HIGHP)
    _declare_counter(_name, _operands, query(f"atomic_counter_{_operation}_deref"))
_declare_counter("Subtract", 1, _subtract_from_counter)

for _name, _operation in {"": "read", "Increment": "inc", "Decrement": "pre_dec"}.items():
    _body = query(f"atomic_counter_{_operation}_deref")
    declare(f"uint atomicCounter{_name}(atomic_uint)", _body, _COUNTERS, HIGHP, pure=False)

for _name, _operation, _since in [
    ("barrier", "control_barrier", _COMPUTE),
    ("groupMemoryBarrier", "group_memory_barrier", _COMPUTE),
    ("memoryBarrierShared", "memory_barrier_shared", _COMPUTE),
    ("memoryBarrier", "memory_barrier", Since(310, 420, "ARB_shader_image_load_store")),
    ("memoryBarrierAtomicCounter", "memory_barrier_atomic_counter", _BARRIERS),
    ("memoryBarrierBuffer", "memory_barrier_buffer", _BARRIERS),
    ("memoryBarrierImage", "memory_barrier_image", _BARRIERS),
]:
    declare(f"void {_name}()", effect(_operation), _since, pure=False)
