"""One file for each `heedful lab run NAME`.

A file's name is the experiment's, its docstring's first line is the summary, and its
`run(run: Run) -> Tables` does the work.
"""
