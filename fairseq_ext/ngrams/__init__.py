"""N-gram language models, for phrase-based translation and quality features."""
