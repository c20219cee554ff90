"""Prints how closely each model folder's run held its KL target: the mean of every 500 steps after step 1,000."""

import sys

import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from apex_tf.folder import ModelFolder

WINDOW = 25  # Events, each the mean of 20 steps.

for folder in map(ModelFolder.open, sys.argv[1:]):
    events = EventAccumulator(str(folder.logs / "train"), {"tensors": 0}).Reload().Tensors("kl")
    kl = np.array([make_ndarray(event.tensor_proto) for event in events if event.step > 1000 and event.step % 20 == 0])
    means, target = np.convolve(kl, np.ones(WINDOW) / WINDOW, "valid"), folder.config().kl_target
    worst = np.abs(means / target - 1).max()
    print(f"{folder.path}: target {target}, {events[-1].step} steps")
    print(f"  means from {means.min():.3f} to {means.max():.3f}; the worst is {worst:.1%} off")
