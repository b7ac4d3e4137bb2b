"""A translation memory: stored translations, near matches and corrections."""

from fairseq_ext.translation.memory.corrections import Corrections
from fairseq_ext.translation.memory.entries import Memory

__all__ = ["Corrections", "Memory"]
