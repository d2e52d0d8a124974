"""NIR to machine code. `pipeline.py` has the shared steps, and each target lists their order."""
