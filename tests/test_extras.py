import subprocess
import sys

import pytest

WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from linework.frontends.cli import main; main()"


@pytest.mark.parametrize("job", ["learn a -o a.style", "learn a --portrait -o a.style", "evaluate a -o b"])
def test_a_missing_extra_gets_one_line_with_the_install_command(tmp_path, job):
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_TORCH, *job.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and 'pip install ".[train]"' in done.stderr
