"""What the processor that Numba compiles for can do. `NUMBA_CPU_NAME` and `NUMBA_CPU_FEATURES` can narrow it."""

import platform

from numba import config
from numba.core.codegen import get_host_cpu_features

_SETTINGS = vars(config)
_LISTED = get_host_cpu_features() if _SETTINGS["CPU_FEATURES"] is None else _SETTINGS["CPU_FEATURES"]
FEATURES = frozenset(name[1:] for name in _LISTED.split(",") if name.startswith("+"))

X86 = platform.machine().lower() in ("x86_64", "amd64")
AVX512 = X86 and {"avx512f", "avx512bw"} <= FEATURES

REGISTER_BYTES = 64 if AVX512 else 32 if X86 and "avx2" in FEATURES else 16
REGISTERS = 16 if X86 and not AVX512 else 32
VNNI = REGISTER_BYTES > 16 and ("avx512vnni" if AVX512 else "avxvnni") in FEATURES

BOUNDS_CHECKED = bool(_SETTINGS["BOUNDSCHECK"])

LANES32 = REGISTER_BYTES // 4
"""How many 32-bit values one register holds."""
LANES64 = REGISTER_BYTES // 8
"""How many 64-bit values one register holds."""
