"""An imported translator in fp32, on fairseq's search."""

from pathlib import Path

from fairseq_ext.modules.precision import default_device
from fairseq_ext.tasks.pretrained_translation import PretrainedTranslationTask
from fairseq_ext.translation.engines.fairseq_search import FairseqEngine
from fairseq_ext.translation.engines.pretrained import PretrainedTokenizer


class ExactEngine(FairseqEngine):
    def __init__(self, folder: Path, device: str | None) -> None:
        task = PretrainedTranslationTask.open(folder)
        self._task, self._device = task, default_device(device)
        self._models = [task.plain_model().to(self._device)]
        self.tokenizer = PretrainedTokenizer(task.codec)
