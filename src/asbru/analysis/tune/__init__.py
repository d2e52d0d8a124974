"""`asbru tune`: changes GLSL source, measures each change, and checks the picture. Private.

`precision`, `taps` and `hoist` each propose one kind of change. `bench` compiles and draws a
proposal, on the inputs that `trials` makes, and `search` puts the changes together.
"""
