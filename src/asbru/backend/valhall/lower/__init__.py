"""Steps that give each instruction a form and operands that Valhall can encode."""
