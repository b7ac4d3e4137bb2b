"""Languages and their text: spelling, sentences, protected spans, tokens and subwords."""
