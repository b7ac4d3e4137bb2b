"""Which words, and which sentences, translate each other."""
