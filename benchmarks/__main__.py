"""Run the named parts, or all: python -m benchmarks [rates] [kernels] [report] [scale] [toolkit]"""

import os
import subprocess
import sys

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle BLAS threads spin, and count as CPU time

for part in sys.argv[1:] or ["rates", "kernels", "report", "scale", "toolkit"]:
    print(f"## {part}\n", flush=True)
    # A process for each, since a child's peak memory starts from its parent's.
    script = f"from benchmarks.{part} import main; main()"
    subprocess.run([sys.executable, "-c", script], check=True)
