"""The Bifrost architecture: Mali-G71, G72, G31, G51, G52 and G76.

The compiler schedules it statically. A *tuple* is a bundle of two instructions, for the FMA unit
and then the ADD unit. A *clause* is up to eight tuples that run without a break, and its header
holds all waits and flow control. A tuple reads registers through three *ports*, and a result too
new to be in a register through a *passthrough*, which is a bypass that the code names.
"""
