"""Steps that every target needs to make the machine IR legal."""
