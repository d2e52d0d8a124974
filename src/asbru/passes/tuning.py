"""The optimiser's thresholds, each with its reason. None of them decides whether code is right.

A *cost* is in machine instructions, as `analyses.costs` estimates them. After changing a number,
look at what `tests/quality/counts.txt` then says.
"""

from __future__ import annotations

from typing import Final

# Costs.

# A memory access needs an address, and later instructions have to wait for it.
MEMORY_ACCESS_COST: Final = 3
# A sample keeps the texture unit busy for far longer than it takes to issue.
TEXTURE_COST: Final = 12

# If-conversion: the most that both branches and their selects may cost.

# When all threads go one way, a branch skips real work, so only a few branches' worth is flattened.
FLATTEN_UNIFORM_COST: Final = 14
# When a warp's threads may part, it often runs both sides anyway.
FLATTEN_DIVERGENT_COST: Final = 36
# Multiplies those for an `else if` chain that only picks values, where each test costs a branch.
FLATTEN_CHAIN_FACTOR: Final = 4

# Work before a `break` moves out of its loop from this cost, which outweighs a flag and a branch.
EXIT_WORK_COST: Final = 12

# Unrolling. A budget is the most iterations, and the most instructions that they may come to.

# A long body pays for its size only over few iterations; in a short one the loop itself is most
# of the cost.
UNROLL_BUDGETS: Final = ((32, 4000), (128, 1200))
# Unrolling makes dynamic indices constant, which keeps arrays out of memory.
UNROLL_INDEXING_BUDGET: Final = (128, 8000)
# The same two for -O1, whose compile time grows with the code.
QUICK_UNROLL_BUDGETS: Final = ((32, 600),)
QUICK_UNROLL_INDEXING_BUDGET: Final = (64, 2000)
# An inner loop that stays a loop takes most of the time, so copying it gains little.
UNROLL_OUTER_BUDGET: Final = (4, 400)
# Instructions in the whole function, so that many loops cannot add up without bound.
UNROLL_FUNCTION_SIZE: Final = 50_000
# `i < n` is unrolled with its exit tests if n is at most this; each copy keeps a branch.
UNROLL_UNKNOWN_BOUND: Final = 8

# Arrays with a dynamic index.

# The selects that a variable may cost in any case, since scratch memory must also be filled.
INDEXING_FREE_SELECTS: Final = 64
# The selects that are as dear as one access to scratch memory.
INDEXING_SELECTS_PER_ACCESS: Final = 12
# A thread has 64 registers, so a larger variable would only be spilled.
INDEXING_MOST_SCALARS: Final = 64
# A read of a constant array that needs more selects is cheaper as one load of a uniform.
TABLE_LEAST_SELECTS: Final = 8
# A longer array could not stay in registers anyway, so it is copied by a loop.
COPY_MOST_ELEMENTS: Final = 256

# Arithmetic on a varying moves to the vertex stage if its uniform operand costs at most this, for
# the fragment stage may still need that operand too.
MOVED_UNIFORM_COST: Final = 4

# Register pressure. Above 32 registers, half as many threads fit in a core.

# Each value that is hoisted from a loop holds a register throughout it.
HOISTED_VALUES: Final = 16
# The products of a chain wait in registers for the value that it is appended to.
CHAIN_MOST_PRODUCTS: Final = 8
# A term waits in a register for the next with its factor; so many others may come between.
SUM_WIDEST_GAP: Final = 8

# Bounds on searches, which keep compile time linear. Real shaders seldom reach them.

REWRITE_DEPTH: Final = 12  # Rules applied to a rule's result. The rest waits for the next walk.
RANGE_DEPTH: Final = 10  # Definitions followed back for a value's range.
TRIP_COUNT_DEPTH: Final = 24  # Definitions followed back for a loop's exit test.
SCALE_SEARCH_STEPS: Final = 40  # Instructions searched for constants that can absorb a factor.
PRODUCT_MOST_FACTORS: Final = 8  # Every pair of a product's factors is counted.
TERM_MOST_FACTORS: Final = 6  # Each factor of a sum's term is a candidate to take out.
MATRIX_CHAIN_LENGTH: Final = 5  # Each matrix of a product takes a walk over the shader.
JUMP_NESTING: Final = 40  # Each removed jump nests what follows it; past this, a flag is tested.

# A loop that is sure to end this soon cannot hang a discarded fragment, so it needs no extra exit.
DISCARD_SAFE_ITERATIONS: Final = 1024
