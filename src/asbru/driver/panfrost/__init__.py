"""The worker that compiles for a running Panfrost driver. `integrations/mesa/` is its other end."""
