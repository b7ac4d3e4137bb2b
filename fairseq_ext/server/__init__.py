"""The HTTP API and the page of `fairseq-ext serve`."""
