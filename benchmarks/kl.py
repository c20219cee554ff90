"""Prints how closely each model folder's run held its KL target: the mean of every 500 steps after step 1,000."""

import sys

import numpy as np

from apex_tf.folder import ModelFolder
from apex_tf.training.events import read_scalars

WINDOW = 25  # Events, each the mean of 20 steps.

for folder in map(ModelFolder.open, sys.argv[1:]):
    by_step = read_scalars(folder.logs / "train")["kl"]
    kl = [value for step, value in by_step.items() if step > 1000 and step % 20 == 0]
    means, target = np.convolve(kl, np.ones(WINDOW) / WINDOW, "valid"), folder.config().kl_target
    worst = np.abs(means / target - 1).max()
    print(f"{folder.path}: target {target}, {max(by_step)} steps")
    print(f"  means from {means.min():.3f} to {means.max():.3f}; the worst is {worst:.1%} off")
