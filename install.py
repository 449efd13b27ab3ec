"""Installs what the ComfyUI node needs and ComfyUI's Python lacks, and changes no package that is there.

requirements.txt cannot do this. Several distributions provide each of these modules, such as onnxruntime and
onnxruntime-gpu, and pip would install one over another.
"""

import importlib.metadata
import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

PROVIDERS = {"cv2": "opencv-python-headless>=4.10.0.84", "onnxruntime": "onnxruntime>=1.20"}


def install_missing() -> None:
    missing = [package for module, package in PROVIDERS.items() if importlib.util.find_spec(module) is None]
    if not missing:
        return
    print(f"Linework: installing {' and '.join(missing)}", flush=True)
    # Of two copies of a package, the one earlier on the path is in use.
    present = reversed(list(importlib.metadata.distributions()))
    versions = {each.name.lower(): each.version for each in present if each.name}
    with tempfile.TemporaryDirectory() as folder:
        constraints = Path(folder, "constraints.txt")
        constraints.write_text("".join(f"{name}=={version}\n" for name, version in versions.items()))
        subprocess.run([sys.executable, "-m", "pip", "install", "--constraint", constraints, *missing], check=True)
    importlib.invalidate_caches()


if __name__ == "__main__":
    install_missing()
