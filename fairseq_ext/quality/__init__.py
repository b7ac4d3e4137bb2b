"""Quality estimation: how much of a translation a post-editor would change."""
