"""`prepare`: from raw parallel text to the folder that fairseq trains on."""
