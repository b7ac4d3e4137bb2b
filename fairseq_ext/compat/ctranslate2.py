"""CTranslate2's converters, stopped before they quantise, so that we can do that ourselves."""

from typing import Any


def model_spec(converter: Any) -> Any:
    """Read a converter's model into a specification with floating-point weights."""
    spec = converter._load()
    spec.validate()
    spec.optimize()  # A shared weight becomes the name of its twin.
    return spec
