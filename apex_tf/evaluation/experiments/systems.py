"""The corpora and the systems of the Apex paper's experiments, at each scale."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from apex_tf.config import TrainConfig

PAPER_STEPS = 40_000


class Benchmark(NamedTuple):
    title: str
    training: str  # Within the corpora's folder.
    scored: str
    cpu: dict[str, Any]  # What every system gets at that scale.


BENCHMARKS = {
    "e2e": Benchmark("E2E", "e2e/train.csv", "e2e/testset_w_refs.csv", {"train_steps": 1_000, "batch_size": 32}),
    "adgen": Benchmark("ADGEN", "adgen/train.jsonl", "adgen/dev.jsonl", {"train_steps": 800, "batch_size": 12}),
}

_SMALL = {
    "width": 64,
    "heads": 4,
    "feed_forward": 192,
    "keyword_layers": 1,
    "text_layers": 0,
    "decoder_layers": 2,
    "norm": "rms",
    "latent_size": 16,
    "latent_layers": (64,),
    "hidden_size": 128,
    "item_size": 32,
    "dropout": 0.0,  # A run is about one pass over its corpus.
    "vocabulary_merges": 900,
    "validation_share": 0.01,
    "optimizer": "muon",  # In so short a run, Adam hardly learns to read the keywords.
    "learning_rate": 0.016,
    "warmup_steps": 100,
    "decay": "linear",
    "weight_decay": 0.05,
    "kp": TrainConfig.kp,  # The paper's gains take 10,000 steps to settle.
    "ki": TrainConfig.ki,
}
# At the paper's scale: what every system takes from the `paper` preset, and what Seq2seq takes besides.
_SHARED = ("batch_size", "vocabulary_merges", "validation_share")
_TRANSFORMER = (
    *("width", "heads", "key_value_heads", "feed_forward", "keyword_layers", "decoder_layers", "norm"),
    *("optimizer", "learning_rate", "warmup_steps", "decay", "weight_decay"),
)


@dataclass(frozen=True)
class System:
    name: str  # As a folder, and in --systems.
    title: str
    preset: str
    flags: dict[str, Any] = field(default_factory=dict)

    @property
    def has_latent(self) -> bool:
        return TrainConfig.preset(self.preset).model == "apex"

    def config(self, benchmark: Benchmark, scale: str, corpora: Path, **overrides: Any) -> TrainConfig:
        preset, flags = self.preset, {"data": corpora / benchmark.training, **self.flags}
        if scale == "cpu":
            scaled = {**_SMALL, **benchmark.cpu}
            if preset == "paper":
                scaled["key_value_heads"] = _SMALL["heads"]
        else:
            paper = TrainConfig.preset("paper")
            names = _SHARED + _TRANSFORMER * (preset == "seq2seq")
            scaled = {"train_steps": PAPER_STEPS, **{name: getattr(paper, name) for name in names}}
            preset = "gpu" if preset == "default" else preset
        return TrainConfig.preset(preset, **scaled | flags | overrides)


# The annealing runs are named for their steps in the paper's run of 40,000, and scaled to the run at hand.
KL_SYSTEMS = (
    *(System(f"pi-{target}", f"Apex PI-{target}", "paper", {"kl_target": target}) for target in (1, 2, 5)),
    *(
        System(f"cost-{steps}", f"Apex cost-{steps}", "paper", {"kl_rule": "cost", "anneal_share": steps / PAPER_STEPS})
        for steps in (9_000, 18_000)
    ),
    *(
        System(f"cyclical-{count}", f"Apex cyclical-{count}", "paper", {"kl_rule": "cyclical", "anneal_cycles": count})
        for count in (5, 10)
    ),
)
SYSTEMS = (
    *KL_SYSTEMS,
    System("seq2seq", "Seq2seq", "seq2seq"),
    System("expansionnet", "ExpansionNet", "expansionnet"),
    System("dpgan", "DP-GAN", "dpgan"),
    System("slots", "Apex with slots", "default"),
)
SWEPT = ("seq2seq", "slots")  # Also measured at several values of --diversity.
