"""The searches that can run a model. A model folder's manifest names its engine."""
