"""Encoders and translators from Hugging Face."""
