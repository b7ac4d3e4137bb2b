import json
import shutil
import sys

import sample
from helpers import ROOT, TINY_TRANSFORMER, run

from fairseq_ext import Translator


def test_the_notebook_trains_translates_and_packs_its_model(tmp_path):
    """Its cells are plain Python. They find the package installed, and so stay offline."""
    script, options = "", ["--updates=700", "--", *TINY_TRANSFORMER, "--dropout=0", "--r-drop=0"]
    for cell in json.loads((ROOT / "demo/train.ipynb").read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            script += "".join(cell["source"]) + "\n"
        if "parameters" in cell["metadata"].get("tags", []):
            script += f"REPOSITORY, OPTIONS = {str(ROOT)!r}, {options}\n"
    output = run(sys.executable, "-c", script, cwd=tmp_path)

    source = "Mary will learn Thai at school tomorrow."
    assert sample.UNSEEN[source] in output.splitlines()
    shutil.unpack_archive(tmp_path / "model.zip", tmp_path / "elsewhere")
    model = Translator.load(tmp_path / "elsewhere/model")
    assert model.translate([source]) == [sample.UNSEEN[source]]
