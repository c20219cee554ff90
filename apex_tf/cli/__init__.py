"""One module a command: flags, then typed settings, then one library call.

Each imports what does the work only when it runs, so that `--help` is quick.
"""
