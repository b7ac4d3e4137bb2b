"""The hybrid translator: phrases that a network helps to choose and to order.

Sentences are arrays of the numbers that fairseq's dictionaries give to their pieces.
"""

#: In a model folder: for each extra input, a sentence on what became of it, which starts
#: with `USED` or `LEFT_OUT`.
NOTES_FILE = "inputs.json"
USED, LEFT_OUT = "Used", "Left out"
