"""What a recipe does around fairseq-train: planning, stages, export and results."""
