"""Plain torch layers, which know nothing of fairseq."""
