"""One module for each command, named after it. Its docstring is its help."""
