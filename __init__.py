"""What ComfyUI loads when this repository is cloned into its custom_nodes."""

import runpy
import sys
from pathlib import Path

runpy.run_path(str(Path(__file__).with_name("install.py")))["install_missing"]()
sys.path.insert(0, str(Path(__file__).with_name("src")))
if __name__ == "linework":  # this file was loaded under the folder's name, which is also the package's
    del sys.modules[__name__]

from linework.frontends.comfyui import NODE_CLASS_MAPPINGS, NODE_DISPLAY_NAME_MAPPINGS  # noqa: E402

__all__ = ["NODE_CLASS_MAPPINGS", "NODE_DISPLAY_NAME_MAPPINGS"]
