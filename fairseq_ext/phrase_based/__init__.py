"""Phrase-based translation, in files that Moses also reads."""
