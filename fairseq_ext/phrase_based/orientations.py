"""The lexicalised reordering models, and the classes that each tells apart."""

#: With the number of their classes.
MODELS = {"wbe-msd": 3, "wbe-mslr": 4, "phrase-msd": 3}
#: Monotone, swap and discontinuous, which MSLR splits into left and right.
CLASSES = {3: "MSD", 4: "MSLR"}
MONOTONE, SWAP, DISCONTINUOUS = range(3)
LEFT, RIGHT = 2, 3

#: A pair is oriented against the target text on each side of it.
DIRECTIONS = ("previous", "next")
PREVIOUS, NEXT = range(2)

#: Added to the count of each class.
SMOOTHING = 0.5


def table_name(model: str) -> str:
    return f"reordering-table.{model}-bidirectional-fe"
