"""Whole jobs: prepare a corpus, export a model, translate, run a recipe's stages."""
