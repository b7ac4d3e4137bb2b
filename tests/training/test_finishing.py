from helpers import lines, write

from fairseq_ext.cli.recipes import finishing
from fairseq_ext.cli.recipes.running import Runner
from fairseq_ext.storage import ModelKind, writing_folder
from fairseq_ext.training.execution.folder import RunFolder
from fairseq_ext.training.execution.processes import Processes
from fairseq_ext.training.flags import Flags
from fairseq_ext.training.systems import FinishedSystem


def test_the_results_follow_the_choice_of_model_when_no_file_has_changed(
    data, tmp_path, monkeypatch
):
    right, wrong = systems = [FinishedSystem(name, data, tmp_path) for name in ("right", "wrong")]
    references = lines(data / "test.zh")
    write(right.hypotheses, references)
    write(wrong.hypotheses, ["x"] * len(references))
    with writing_folder(tmp_path / "model", "model", ModelKind("fairseq", [("en", "zh")])):
        pass
    runner = Runner(RunFolder(tmp_path, [], []), Processes(), Flags([]))
    for best, bleu in ((right, 100), (wrong, 0)):
        monkeypatch.setattr(finishing, "_keep_best", lambda *_, best=best: (best, systems, None))
        finishing.finish(runner, "Title", systems, [], Flags(["--verdict"]), frozenset(), None)
        assert f"At {bleu}.0 BLEU" in (tmp_path / "results.md").read_text("utf-8")
        assert round(finishing.model_scores(tmp_path).bleu) == bleu
