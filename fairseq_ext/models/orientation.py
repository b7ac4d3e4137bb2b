"""Predicts the orientation of a phrase pair."""
