"""The NIR builder. It adds variables, derefs, intrinsics, textures and calls to its base classes.

Cursor          insertion point and control flow (`cursor.py`)
ValueBuilder    constants, vectors and ALU instructions (`values.py`)
AluMethods      a generated method for each opcode (`alu_methods.py`)
"""

from __future__ import annotations

from collections.abc import Sequence

from asbru.nir import ops
from asbru.nir.alu_methods import AluMethods
from asbru.nir.intrinsics import OWN_COUNT, IntrinsicOp, intrinsic_op
from asbru.nir.ir import Call, Deref, Function, Instr, Tex, Variable
from asbru.nir.op import (
    CALL_OP,
    DEREF_ARRAY,
    DEREF_STRUCT,
    DEREF_VAR,
    PARAMETER,
    TEXTURE_OPS,
    Op,
)
from asbru.nir.values import Operand
from asbru.source.types import Type


def _place(deref: Instr) -> Deref:
    assert isinstance(deref, Deref), f"{deref.op.name} is not a deref"
    return deref


class Builder(AluMethods):
    """Adds instructions to a function of a shader, by default at the end of its entry point."""

    def intrinsic(
        self,
        name: str | Op,
        srcs: Sequence[Operand] = (),
        components: int = 0,
        bits: int = 0,
        **indices: int | str,
    ) -> Instr:
        """Left out, the result's shape is what the intrinsic fixes, or that of the value that it
        passes on, or one component of 32 bits; and `write_mask` covers the whole value.
        """
        op = intrinsic_op(name) if isinstance(name, str) else name
        assert isinstance(op, IntrinsicOp), f"{op.name} is not an intrinsic"
        if len(srcs) != len(op.src_components):
            raise TypeError(f"{op.name} takes {len(op.src_components)} sources, not {len(srcs)}")
        sources = [self.operand(source) for source in srcs]
        value: Instr | None = None
        if OWN_COUNT in op.src_components:
            value = sources[op.src_components.index(OWN_COUNT)]
        instr = Instr(op, sources, 0, 0)
        if op.has_dest:
            instr.components = (
                components or op.dest_components or (value.components if value else 1)
            )
            usual_bits = op.dest_bit_sizes[0] if op.dest_bit_sizes else value.bits if value else 32
            instr.bits = bits or (1 if op.boolean else usual_bits)
        if "wrmask" in indices:
            indices["write_mask"] = indices.pop("wrmask")
        if value is not None and "write_mask" in op.indices and "write_mask" not in indices:
            indices["write_mask"] = (1 << value.components) - 1
        if indices:
            instr.indices = indices
        return self.insert(instr)

    def texture(
        self, name: str, sampler: Type, components: int = 4, index: int = 0, **sources: Instr
    ) -> Tex:
        """`name` is tex, txl, txf and so on. Each source goes by its role: see `Tex`."""
        instr = Tex(TEXTURE_OPS[name], list(sources.values()), list(sources), sampler, components)
        instr.texture_index = instr.sampler_index = index
        self.insert(instr)
        return instr

    def local(self, name: str, type: Type) -> Variable:
        """A new variable of the function."""
        variable = Variable(name, type, "temp", self.mediump, self.position)
        self.function.variables.append(variable)
        return variable

    def variable(self, name: str, type: Type, mode: str, **qualifiers: int | str) -> Variable:
        """A new variable of the shader."""
        variable = Variable(name, type, mode, self.mediump, self.position)
        variable.qualifiers = qualifiers
        self.shader.variables.append(variable)
        return variable

    def deref_var(self, variable: Variable) -> Deref:
        return _place(self.insert(Deref(DEREF_VAR, [], variable.type, variable)))

    def deref_array(self, parent: Instr, index: Instr | int) -> Deref:
        sources = [parent, self.operand(index)]
        return _place(self.insert(Deref(DEREF_ARRAY, sources, _place(parent).type.inner)))

    def deref_struct(self, parent: Instr, field: int) -> Deref:
        deref = Deref(DEREF_STRUCT, [parent], _place(parent).type.fields[field].type)
        deref.values = (field,)
        return _place(self.insert(deref))

    def load_deref(self, deref: Instr) -> Instr:
        """Reads a scalar or a vector."""
        type = _place(deref).type
        return self.insert(Instr(ops.load_deref, [deref], type.rows, type.bits))

    def store_deref(self, deref: Instr, value: Instr, write_mask: int = -1) -> Instr:
        """Writes those components of a scalar or a vector whose bits are set in the mask."""
        instr = Instr(ops.store_deref, [deref, value], 0, 0)
        instr.indices = {"write_mask": write_mask & ((1 << value.components) - 1)}
        return self.insert(instr)

    def copy_deref(self, target: Instr, source: Instr) -> Instr:
        return self.insert(Instr(ops.copy_deref, [target, source], 0, 0))

    def load_var(self, variable: Variable) -> Instr:
        return self.load_deref(self.deref_var(variable))

    def store_var(self, variable: Variable, value: Instr, write_mask: int = -1) -> Instr:
        return self.store_deref(self.deref_var(variable), value, write_mask)

    def call(self, function: Function, arguments: Sequence[Instr]) -> Instr:
        return self.insert(Call(CALL_OP, list(arguments), function))

    def parameter(self, number: int, components: int = 1, bits: int = 32) -> Instr:
        """A parameter that is passed by value."""
        instr = Instr(PARAMETER, [], components, bits)
        instr.values = (number,)
        return self.insert(instr)

    def reference_parameter(self, number: int, type: Type) -> Deref:
        """A parameter that is passed as a deref."""
        deref = Deref(PARAMETER, [], type)
        deref.values = (number,)
        return _place(self.insert(deref))
