"""A run's folder belongs to one set of settings, which it keeps as config.json."""

import json
from pathlib import Path
from typing import Any

from linework.errors import LineworkError
from linework.io.atomic import atomic


def check(run: Path, settings: dict[str, Any]) -> None:
    """A folder may hold only this same run, though its length may change."""
    if not (run / "config.json").exists():
        if any(path.name != "sheets" for path in run.glob("*")):
            raise LineworkError(f"{run}: holds other files; choose a new or empty folder")
        return
    try:
        texts = (run / "config.json").read_bytes(), _json(settings)
        lengths = dict.fromkeys(["steps", "joint_steps", "anchor_steps", "renderer_steps", "eyes_steps", "epochs"], 0)
        saved, wanted = (json.loads(text, object_hook=lambda table: table | lengths) for text in texts)
    except ValueError:
        raise LineworkError(f"{run / 'config.json'}: not the settings of a run") from None
    if changed := [key for key in wanted if saved.get(key) != wanted[key]]:
        raise LineworkError(f"{run}: holds a run with other settings ({', '.join(changed)}); choose another folder")


def claim(run: Path, settings: dict[str, Any]) -> None:
    with atomic(run / "config.json") as file:
        file.write(_json(settings))


def _json(settings: dict[str, Any]) -> bytes:
    return json.dumps(settings, indent=1, default=lambda path: str(path.resolve())).encode()
