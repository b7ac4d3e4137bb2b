"""The patches to fairseq and torch. Importing this package applies them, once."""

from fairseq_ext.compat.patches import noise
from fairseq_ext.hardware import skip_last_collection

noise.import_fairseq_quietly()
noise.ignore_pinned_memory_warning()

from fairseq_ext.compat.patches import (  # noqa: E402
    checkpoints,
    configuration,
    forking,
    interactive,
    launching,
    overhead,
    search,
    transformer,
)

checkpoints.allow_fairseq_types()
checkpoints.evaluate_only_literals()
checkpoints.save_in_one_try()
checkpoints.copy_atomically()
checkpoints.broadcast_without_configuration()
checkpoints.start_average_from_weights()
configuration.copy_settings_without_their_parents()
forking.use_one_thread_after_fork()
interactive.read_raw_text_by_default()
interactive.answer_each_line()
launching.refuse_hydra()
launching.shorten_errors_of_generate()
launching.accept_local_rank()
launching.check_configuration_first()  # After `interactive`, whose errors it reports.
overhead.keep_fewer_kernels()
skip_last_collection()
search.block_repeats_on_cpus()
transformer.remove_encoder_fast_path()
transformer.hide_torch_version()
