"""Machine-IR passes for Bifrost's messages, units and operand limits."""
