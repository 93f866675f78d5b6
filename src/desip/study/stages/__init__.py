"""One module per stage, each with `run(inputs, outputs, **settings)`.

A stage file holds a record per repeat. Test targets live in a file that only `evaluate` opens.
"""
