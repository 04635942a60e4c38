"""Rebuilds the weights that ship with sitcast, on one core. Run it in a clone, which has the real series.

python -m models.forecasters.default.pretraining
"""

from datetime import date
from pathlib import Path

import torch
from safetensors.torch import save_file

from models.forecasters.default.network import WEIGHTS_FILE
from models.forecasters.default.pretraining.pools import real_panel
from models.forecasters.default.pretraining.stages import pretrained

REAL_FILES = [Path("examples/weekly_series.csv"), Path("benchmarks/data/feed_series.csv")]
LAST_DAY = date(2020, 12, 31)  # the years after are for testing

torch.set_num_threads(1)
torch.set_flush_denormal(True)
weights = pretrained(real_panel(REAL_FILES, LAST_DAY))
save_file(weights, WEIGHTS_FILE, metadata={"trained_on": f"simulated series, and real ones up to {LAST_DAY}"})
