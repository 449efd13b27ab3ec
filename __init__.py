"""What ComfyUI loads when this repository is cloned into its custom_nodes."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("src")))
if __name__ == "linework":  # this file was loaded under the folder's name, which is also the package's
    del sys.modules[__name__]

from linework.frontends.comfyui import NODE_CLASS_MAPPINGS, NODE_DISPLAY_NAME_MAPPINGS

__all__ = ["NODE_CLASS_MAPPINGS", "NODE_DISPLAY_NAME_MAPPINGS"]
