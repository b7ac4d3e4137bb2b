"""Every patch to fairseq or torch. Importing this package applies them, once.

`startup.py` is the exception: it is installed apart, to run before fairseq is imported.
"""

from fairseq_ext.compat import checkpoints, launching, transformer

checkpoints.allow_fairseq_types()
checkpoints.evaluate_only_literals()
checkpoints.copy_atomically()
checkpoints.broadcast_without_configuration()
launching.check_configuration_first()
transformer.remove_encoder_fast_path()
