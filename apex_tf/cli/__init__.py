"""One module a command: flags, then typed settings, then one library call."""
