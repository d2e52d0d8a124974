"""Bounds on input, each well above what real shaders need."""

from typing import Final

FILE_BYTES: Final = 64 << 20
DISPATCH_THREADS: Final = 1 << 26
DRAW_VERTICES: Final = 1 << 20
DRAW_PIXELS: Final = 1 << 28  # in the bounding boxes of all primitives
TEXTURE_TEXELS: Final = 1 << 24
BUFFER_BYTES: Final = 1 << 28

# GLSL. Characters count all the sources and includes of one stage.
GLSL_CHARACTERS: Final = 8 << 20
GLSL_NESTING: Final = 128
MACRO_TOKENS: Final = 2_000_000
INCLUDE_DEPTH: Final = 32
INCLUDES: Final = 10_000
REPORTED_ERRORS: Final = 20
STRUCT_MEMBERS: Final = 4096
OVERLOADS: Final = 512
BUFFER_SCALARS: Final = 1 << 28
VARIABLE_SCALARS: Final = 1 << 16
TEXTURE_SIDE: Final = 1 << 14
DOCUMENT_BYTES: Final = 1 << 28
INTERPRETER_STEPS: Final = 3_000_000
CACHE_BYTES: Final = 512 << 20
CALL_DEPTH: Final = 64
INLINED_INSTRUCTIONS: Final = 1_000_000
SCRATCH_BYTES: Final = 1 << 20
SIMULATED_TUPLES: Final = 1 << 20  # run by one batch of up to 16,384 threads
SHARED_MEMORY_BYTES: Final = 1 << 16
UNIFORM_BLOCK_BYTES: Final = 64 << 10
UNIFORM_BLOCKS: Final = 63  # With the default block they fill `ubo_mask`, which is 64 bits.
SHARED_BYTES: Final = 32 << 10
# Vectors in one input or output variable, and entries in one table of samplers, images or blocks.
INTERFACE_ENTRIES: Final = 256
UNSIZED_DESCRIPTORS: Final = 64  # Three such arrays fit in a table, with room to spare.
# Vectors in one assignment of a whole array or struct to or from a buffer.
COPIED_VECTORS: Final = 1 << 14
NIR_NESTING: Final = 200
CODE_BYTES: Final = 8 << 20

# SPIR-V. Translating a module may take this many steps, plus SPIRV_STEPS_PER_WORD for each word.
SPIRV_STEPS: Final = 1 << 18
SPIRV_STEPS_PER_WORD: Final = 8
SPIRV_NESTING: Final = 100
SPIRV_TYPE_NESTING: Final = 32
TOOL_SECONDS: Final = 120
