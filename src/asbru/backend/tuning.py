"""Every number in the back end that is a judgement rather than a fact about the hardware.

None affects correctness. `tests/quality` and `score code` show what a change is worth. Distances
are in instructions, and budgets count steps, never time, so that output is deterministic.
"""

from __future__ import annotations

from typing import Final

# How hard each level searches. A beam has BEAM_BUDGET / (NIR instructions) states, within limits,
# so that a long shader's time stays in step with its length.
BEAM_BUDGET: Final = {2: 1200, 3: 8000}
WIDEST_BEAM: Final = {2: 6, 3: 32}
SCHEDULES_TRIED: Final = {2: 2, 3: 4}
# Up to this many NIR instructions, moves to and from fixed registers can outweigh all else, so a
# fragment shader is compiled in several ways.
SHORT_SHADER: Final = {2: 80, 3: 800}
# Half occupancy hides less latency. It is worth a quarter more instructions to avoid.
FULL_OCCUPANCY_COST: Final = 4
HALF_OCCUPANCY_COST: Final = 5

# Merging two accesses, lanes or samples keeps one's registers live until the other. Farther apart
# than this, that costs more than the merge saves.
ACCESS_MERGE_DISTANCE: Final = 96
LANE_PAIR_DISTANCE: Final = 96
DUAL_TEXTURE_DISTANCE: Final = 48
# A uniform in a register is fetched again rather than kept over a longer distance. A load is
# dearer to repeat than a move.
LOADED_UNIFORM_REACH: Final = 160
MOVED_OPERAND_REACH: Final = 24

# A product is repeated in at most this many sums, for its factors then stay live until the last.
MOST_SHARING_SUMS: Final = 8

# Narrowing's costs. Only one of Bifrost's two units multiplies, so a multiplication counts double.
INSTRUCTION_COST: Final = 8
BIFROST_MULTIPLY_COST: Final = 16
WIDE_VARYING_COST: Final = 1  # For each component, which takes twice as long to interpolate.
NARROWING_ROUNDS: Final = 6  # A bound on the local search, which stops when a round gains nothing.
# The push list keeps room for 32-bit uniforms, and for the second copies that pairing needs.
MOST_HALF_PAIRS: Final = 96
PILOT_SPARE_WORDS: Final = 16

# A loop's test is repeated at its end, which saves a jump, if it is at most this long.
ROTATED_TEST_SIZE: Final = 6
# With this few live values any order fits in 32 registers, so the source's order is kept.
COMFORTABLE_PRESSURE: Final = 20
ORDER_LOOKAHEAD: Final = 24  # How many ready instructions the greedy order compares.

# The most live values to leave after spilling, lowered each time that colouring fails. At the
# last, with no merged vectors, it cannot fail.
LAST_RESORT: Final = 14
LIVE_LIMITS: Final = (60, 54, 44, 28, 22, LAST_RESORT)
# The pressures that a scheduler aims for, in turn, until colouring succeeds. 0 keeps the given
# order.
HALF_FILE_LIMITS: Final = (31, 28, 24, 20, 16)
WHOLE_FILE_LIMITS: Final = (60, 52, 0)
# Up to this pressure, reloading uniforms is tried as a way down to 32 registers.
RELOAD_REACH: Final = 48
# Neighbouring reads of a spilled value share one load, unless registers are scarce. That can leave
# too many live, so each further round shares less.
SPILL_REUSE_DISTANCE: Final = 8
SCARCE_REGISTERS: Final = 24
SPILL_ROUNDS: Final = 4
# Long groups are hard to colour, and long moves lengthen other lives.
LONGEST_GROUP: Final = 8
LONGEST_DELAY: Final = 64
DELAYS_PER_MERGE: Final = 6
COLOURING_ATTEMPTS: Final = 12  # Each starts with the vector that found no room in the last.
# Vectors need their registers in a row, so colouring may fail with this many to spare.
FRAGMENTATION: Final = 6
# In this many instructions that is sure to happen somewhere, and a second schedule is dear.
LONG_PROGRAM: Final = 5000

# Valhall. A constant stays in a register over at most this distance, which bounds the search.
HELD_WORD_REACH: Final = 400
# Constants are pushed, where the driver can, until only this much room is left for pairs.
PUSHED_CONSTANT_MARGIN: Final = 24
# A message moves up by at most this distance, and leaves this many registers for constants.
HOIST_DISTANCE: Final = 12
HOIST_MARGIN: Final = 6

# Bifrost. A clause's header and the switch to it cost about a third of a tuple.
TUPLE_COST: Final = 20
CLAUSE_COST: Final = 7
# Passthroughs hold a value or two, so a pressure a little above 32 may still fit in 32 registers.
HALF_FILE_REACH: Final = 34
# This near the end of a block, the scheduler also tries to start a clause before it must.
EARLY_BREAK_HEIGHT: Final = 3
# How far each attempt lets the critical path, rather than the given order, set priorities.
CRITICAL_SHARES: Final = (0.3, 1.0, 0.0, 0.6)
# The scheduler ranks a state by a lower bound on the tuples left. These weights, in tuples, break
# its many ties: towards less work on the busier unit, a shorter critical path, fewer instructions
# and clauses, urgent instructions first, fewer live values, and a shorter push list.
RESOURCE_WEIGHT: Final = 0.5
CRITICAL_WEIGHT: Final = 0.1
INSTRUCTION_WEIGHT: Final = 0.2
CLAUSE_WEIGHT: Final = 0.45
EARLINESS_WEIGHT: Final = 0.012
LIVE_WEIGHT: Final = 0.02
PUSHED_WORD_WEIGHT: Final = 0.004
