"""The machine IR (MIR): its data, operations, text form, validator and analyses."""
