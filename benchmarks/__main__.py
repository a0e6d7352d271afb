"""Run the named parts, or all: python -m benchmarks [rates] [kernels] [report] [scale] [toolkit]"""

import importlib
import os
import sys

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle BLAS threads spin, and count as CPU time

for part in sys.argv[1:] or ["rates", "kernels", "report", "scale", "toolkit"]:
    print(f"## {part}\n")
    importlib.import_module(f"benchmarks.{part}").main()
