"""One module for each command, found by its name.

The module's docstring is the command's help: a summary line first, and an example. It has
`configure(parser)` to add the flags, and `run(arguments)`, which returns the exit status.
"""
