"""Every pass, by the name that `asbru opt` and error messages use."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from asbru.nir.ir import Shader
from asbru.passes.control.exits import sink_exits
from asbru.passes.control.hoist import hoist_common_code
from asbru.passes.control.if_conversion import convert_ifs
from asbru.passes.control.inline import inline_functions
from asbru.passes.control.licm import hoist_invariants
from asbru.passes.control.sink import sink_values
from asbru.passes.control.unroll import unroll_loops, unroll_small_loops
from asbru.passes.lower.core import lower_to_core
from asbru.passes.precision.exactness import propagate_exactness
from asbru.passes.precision.narrow import narrow_mediump
from asbru.passes.precision.widen import widen_halves
from asbru.passes.program import Linked
from asbru.passes.reassociate.chains import chain_products
from asbru.passes.reassociate.factors import share_factors
from asbru.passes.reassociate.matrices import reorder_matrix_products
from asbru.passes.reassociate.scales import gather_scales
from asbru.passes.reassociate.sums import factor_sums
from asbru.passes.reassociate.unit_vectors import fold_unit_lengths
from asbru.passes.simplify.dead_code import remove_dead_code
from asbru.passes.simplify.trim_loads import trim_loads
from asbru.passes.simplify.walk import scalarise, simplify
from asbru.passes.variables.indexing import lower_indexing
from asbru.passes.variables.promote import promote_variables
from asbru.passes.variables.scratch import lower_to_scratch
from asbru.passes.variables.split_copies import split_copies
from asbru.passes.variables.tables import move_tables
from asbru.passes.varyings.link import drop_unread_varyings, pack_varyings

PASSES: Final[dict[str, Callable[[Shader], bool]]] = {
    "inline": inline_functions,
    "split_copies": split_copies,
    "promote": promote_variables,
    "exactness": propagate_exactness,
    "widen": widen_halves,
    "simplify": simplify,
    "scalarise": scalarise,
    "dce": remove_dead_code,
    "exits": sink_exits,
    "unroll": unroll_loops,
    "unroll_small": unroll_small_loops,
    "indexing": lower_indexing,
    "scratch": lower_to_scratch,
    "lower": lower_to_core,
    "if_conversion": convert_ifs,
    "trim_loads": trim_loads,
    "scales": gather_scales,
    "factors": share_factors,
    "matrices": reorder_matrix_products,
    "unit_vectors": fold_unit_lengths,
    "hoist": hoist_common_code,
    "sums": factor_sums,
    "chains": chain_products,
    "sink": sink_values,
    "licm": hoist_invariants,
    "narrow_mediump": narrow_mediump,
}

# These need the whole program, so `asbru opt` lacks them. Each gives the shaders that it changed.
PROGRAM_PASSES: Final[dict[str, Callable[[Shader, Linked], list[Shader]]]] = {
    "drop_varyings": drop_unread_varyings,
    "tables": move_tables,
    "pack_varyings": pack_varyings,
}
