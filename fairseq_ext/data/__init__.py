"""Datasets for the tasks."""
