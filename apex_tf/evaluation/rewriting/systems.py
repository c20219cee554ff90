"""The systems of the rewriting experiments, at each scale."""

from typing import Any

from apex_tf.config import TrainConfig
from apex_tf.evaluation.experiments.systems import System

PAPER_STEPS = 60_000

# At the cpu scale, for the published models: about a third of each published size.
_SMALL = {
    "width": 96,
    "hidden_size": 160,
    "attribute_size": 32,
    "discriminator_size": 80,
    "written_words": 2_000,
    "learning_rate": 0.008,
}

SENTIMENT = (
    System("ctrlgen", "Ctrl-gen", "ctrlgen"),
    System("crossalign", "Cross-align", "crossalign"),
    System("rewriter_paper", "Logeswaran et al.", "rewriter_paper"),
    System("rewriter", "rewriter", "rewriter"),
)
ABLATION = tuple(
    System(
        f"{loss}-adversarial" if adversarial else loss,
        f"{title} + adversarial" if adversarial else title,
        "rewriter_paper",
        {"content_loss": loss} | ({} if adversarial else {"adversarial_weight": 0}),
    )
    for loss, title in (
        ("autoencoding", "auto-encoding"),
        ("backtranslation", "back-translation"),
        ("interpolated", "interpolated"),
    )
    for adversarial in (False, True)
)
GRAMMAR = (
    System("rewriter_paper", "Logeswaran et al.", "rewriter_paper"),
    System("rewriter", "rewriter", "rewriter", {"balance": 0.7, "candidates": 32}),
)
# BLEU to one reference gains nothing from a change that is made only to satisfy the critic.
_TRANSLATING = {
    "candidates": 1,
    "dropout": 0.15,
    "warm_share": 0.4,
    "balance": 0,
    "batch_size": 64,
    "written_words": 3_000,
    "max_length": 40,
}
SHAKESPEARE = (  # With the table that each learns from.
    (System("seq2seq", "Seq2seq", "rewriter_paper", {"warm_share": 1, "both_directions": False}), "pairs"),
    (System("seq2seq-bi", "Seq2seq, both directions", "rewriter_paper", {"warm_share": 1}), "pairs"),
    (System("unpaired", "Logeswaran et al., unpaired", "rewriter_paper"), "unpaired"),
    (System("both", "Logeswaran et al., paired + unpaired", "rewriter_paper", {"warm_share": 0.7}), "shakespeare"),
    (System("rewriter-paired", "rewriter, paired", "rewriter", _TRANSLATING | {"warm_share": 1}), "pairs"),
    (System("rewriter", "rewriter, paired + unpaired", "rewriter", _TRANSLATING), "shakespeare"),
)

# Steps at the cpu scale, by corpus: for the systems named, and for the others.
_STEPS: dict[str, tuple[dict[str, int], int]] = {
    "yelp": ({"rewriter": 4_000, "rewriter_paper": 2_000, "ctrlgen": 1_200, "crossalign": 1_000}, 800),
    "imdb": ({"rewriter": 1_200}, 600),
    "shakespeare": ({"rewriter": 5_000, "rewriter-paired": 7_000, "unpaired": 500}, 1_000),
    "grammar": ({"rewriter": 1_600}, 1_000),
}


def config_of(system: System, corpus: str, scale: str, **flags: Any) -> TrainConfig:
    named, others = _STEPS[corpus]
    scaled: dict[str, Any] = {"train_steps": PAPER_STEPS}
    if scale == "cpu":
        scaled = {"train_steps": named.get(system.name, others), **({} if system.preset == "rewriter" else _SMALL)}
    if (corpus, system.preset) == ("imdb", "rewriter"):
        scaled["critic_temperature"] = 4  # With so few sentences, the critic is too sure of itself.
    return TrainConfig.preset(system.preset, **scaled | system.flags | flags)
