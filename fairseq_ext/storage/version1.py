"""Opens folders of format version 1, which stay unchanged on disk."""

from pathlib import Path
from typing import Any

from fairseq_ext.errors import loading
from fairseq_ext.storage.files import read_json


def upgrade(manifest: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Restate a version 1 manifest as version 2. It has sizes but no checksums."""
    names = manifest["files"]
    upgraded = manifest | {"files": {name: {"bytes": size} for name, size in names.items()}}
    if manifest.get("kind") == "model" and manifest.get("complete"):
        by_file = {"moses.ini": "phrase_based", "model.bin": "ctranslate2"}
        upgraded["engine"] = next((by_file[name] for name in by_file if name in names), "fairseq")
        with loading(str(folder / "text.json")):
            rules = read_json(folder / "text.json")
            upgraded["directions"] = [[rules["source"]["lang"], rules["target"]["lang"]]]
    return upgraded
