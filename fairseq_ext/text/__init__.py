"""Everything about text: files, languages, tokens and subwords. Imports no torch."""
