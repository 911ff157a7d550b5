"""The interpreter accepts code that the compiler does not."""

import os
import re
import subprocess
import sys
from pathlib import Path

import leiju


def test_every_kernel_compiles_for_hopper(gpu):
    environment = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    script = Path(__file__).with_name("compile_for_hopper.py")
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    source = "".join(file.read_text() for file in (Path(leiju.__file__).parent / "backends" / "gpu").glob("*.py"))
    defined = re.findall(r"@triton\.jit.*\ndef (\w+)", source)
    assert set(done.stdout.split()) == {name for name in defined if f" {name}[" in source}
