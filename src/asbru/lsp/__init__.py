"""`asbru lsp`: a language server that shows errors, costs and machine code. Private."""
