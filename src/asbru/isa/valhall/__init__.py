"""The Valhall architecture: Mali-G57, G68, G77, G78, G78AE (v9), G310, G510, G610 and G710 (v10).

A program is a flat array of 64-bit instructions, which the hardware schedules for itself. Three
arithmetic units work side by side: FMA, CVT (conversions, moves, integer addition, branches) and
SFU (special functions, shifts, multiplication). The compiler is left with a *flow* field in each
instruction, which waits for messages, joins divergent lanes or ends the thread, and with optional
*last-use* marks, which let the hardware drop a register's value.

To build code, start at `instruction.py`. `table.py` says what each instruction allows.
"""
