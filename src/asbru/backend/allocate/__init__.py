"""Register allocation: leaving SSA form, spilling, coalescing and colouring."""
