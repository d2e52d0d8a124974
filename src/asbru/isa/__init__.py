"""Mali machine code as data: instruction sets, assembly text, legality and binaries. Private.

Terms that Arm and Mesa use throughout:

- FAU, fast-access uniform: a small memory of uniforms, constants and special values that
  instructions read as operands, with no load.
- Message: an instruction that a unit outside the arithmetic pipeline carries out later, such as a
  load or a texture sample. Its data lies in consecutive *staging* registers.
- Scoreboard slot: a counter that a message names, and that later code waits on.
- Helper lane: a thread that only completes a 2x2 quad of pixels, so that derivatives work.
- IDVS, index-driven vertex shading: a vertex shader as two programs, for position and varyings.
"""
