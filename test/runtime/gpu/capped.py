"""Usage: capped.py MEBIBYTES SCRIPT ARGUMENT...

Runs a script as if the device had only so much memory.
"""

import runpy
import sys

import torch

_, mebibytes, *sys.argv = sys.argv
total = torch.cuda.get_device_properties(0).total_memory
torch.cuda.set_per_process_memory_fraction(min((int(mebibytes) << 20) / total, 1.0))
runpy.run_path(sys.argv[0], run_name="__main__")
