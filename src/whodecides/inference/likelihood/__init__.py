"""From a model's Python to machine code for its likelihood and gradient.

The model runs once through the real trials with symbols for its parameters (`recording`). That
leaves an expression for one trial (`graph`), which LLVM compiles in a moment (`machine_code`).
"""
