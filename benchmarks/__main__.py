"""Run the parts that are named, or all of them: python -m benchmarks [PART ...]"""

import os
import subprocess
import sys

PARTS = "rates", "kernels", "report", "own_models", "scale", "toolkit"

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle BLAS threads spin, and count as CPU time

for part in sys.argv[1:] or PARTS:
    print(f"## {part}\n", flush=True)
    # A process for each, since a child's peak memory starts from its parent's.
    script = f"from benchmarks.{part} import main; main()"
    subprocess.run([sys.executable, "-c", script], check=True)
