"""Every patch to fairseq or torch. Importing this package applies them, once.

`startup.py` is the exception: it is installed apart, to run before fairseq is imported.
"""

from fairseq_ext.compat import noise

noise.import_fairseq_quietly()
noise.ignore_pinned_memory_warning()

from fairseq_ext.compat import checkpoints, launching, overhead, transformer  # noqa: E402

checkpoints.allow_fairseq_types()
checkpoints.evaluate_only_literals()
checkpoints.copy_atomically()
checkpoints.broadcast_without_configuration()
launching.check_configuration_first()
launching.read_raw_text_by_default()
overhead.keep_fewer_kernels()
overhead.skip_last_collection()
transformer.remove_encoder_fast_path()
