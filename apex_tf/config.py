"""Every setting, declared once with its help text. The defaults are the `default` preset."""

import os
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any, Literal, Self

from apex_tf.errors import UserError
from apex_tf.settings import Settings, names_of, read_flagfile, setting

MAX_LENGTH = 1024
MAX_SEED = 2**31 - 1
FORMATS = "CSV, TSV, XLSX, JSON Lines or Google Merchant XML"
DESCRIPTION, REASON = "description", "reason"
WRITERS = ("apex", "seq2seq", "dpgan", "expansionnet")
REWRITERS = ("rewriter", "rewriter_paper", "ctrlgen", "crossalign")
_LOCATIONS = ("data", "model_dir", "init_from", "cache_dir")
_PRESETS = resources.files("apex_tf") / "configs"


@dataclass(frozen=True, kw_only=True)
class ColumnSettings(Settings):
    text_column: str = setting("", "Column that holds the descriptions. Unset: found by its name.")
    keyword_columns: tuple[str, ...] = setting((), "Columns that hold keywords, which must appear in the text.")
    context_columns: tuple[str, ...] = setting((), "Columns that hold context, which informs the text.")


@dataclass(frozen=True, kw_only=True)
class DataSettings(Settings):
    slots: bool = setting(True, "Treat each keyword as one token, which guarantees its spelling and its place.")
    vocabulary_merges: int = setting(900, "Most subword pieces to learn beyond single characters.", high=100_000)
    max_length: int | None = setting(
        None, "Tokens after which a training text is cut. Unset: fitted to the data.", low=8, high=MAX_LENGTH
    )
    validation_share: float = setting(0.03, "Share of the distinct texts held out (2,000 at most).", high=0.5)
    batch_size: int | None = setting(None, "Texts a step, on average. Unset: about 1,400 tokens' worth.", low=1)
    free_order_rate: float = setting(0.35, "Share of training texts whose keyword order is hidden.", high=1)
    context_rate: float = setting(
        0.6, "Share of training texts in which context that occurs in the text may stay context.", high=1
    )
    usual_order: bool = setting(
        False, "Attribute lists: make keywords of the values that texts mostly state, in their usual order there."
    )
    keyword_dropout: float = setting(0.1, "Share of keywords shown without their label or their spelling.", high=0.5)
    guards: bool = setting(
        True, "Make each fact of a text a keyword, and check texts for facts. false is for research."
    )
    whole_sentences: bool = setting(True, "Retell a catalogue's captions as whole sentences, and leave out fragments.")
    recast: bool = setting(
        False, "For a few texts of English prose: keep what holds for any product, and go on to all of the request."
    )
    length_rate: float = setting(0.25, "Share of training texts that are told a limit, for --max_chars.", high=1)
    reason_rate: float = setting(
        0.1, "Share of rows that also give a one-sentence reason, for --style; four times that in a catalogue.", high=1
    )


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings):
    model: str = setting("apex", "The architecture; its preset sets this.", choices=WRITERS + REWRITERS)
    width: int = setting(128, "Size of the embeddings and of every Transformer layer.", low=2)
    heads: int = setting(4, "Attention heads.", low=1)
    key_value_heads: int = setting(1, "Key/value heads, shared among the attention heads.", low=1)
    feed_forward: int = setting(384, "Hidden size of the feed-forward blocks.", low=1)
    keyword_layers: int = setting(1, "Layers of the keyword (conditional) encoder.", low=1)
    text_layers: int = setting(0, "Layers of the text (target) encoder. With 0 it averages the embeddings.")
    decoder_layers: int = setting(2, "Layers of the decoder.", low=1)
    norm: str = setting("rms", "Normalisation before each block.", choices=("rms", "layer"))
    latent_size: int = setting(16, "Dimensions of the latent variable.", low=1)
    latent_layers: tuple[int, ...] = setting((128,), "Hidden sizes of the prior and posterior networks.", low=1)
    typical_rate: float = setting(
        0.3, "Share of training texts that teach the prior's mean to write the most usual kind of text.", high=0.9
    )
    dropout: float = setting(0.1, "Dropout on the embeddings and on each block's output.", high=0.9)
    pretrained: str = setting(
        "",
        "Start the decoder from this KerasHub backbone, of the GPT-2 or Llama kind: a preset, hf://NAME or a folder.",
    )
    adapter_rank: int = setting(8, "pretrained: rank of what is learnt beside each frozen matrix (LoRA).", low=1)
    hidden_size: int = setting(256, "Size of the recurrent states, where the model has them.", low=2)
    item_size: int = setting(64, "expansionnet: size of the user and item embeddings.", low=1)
    adversarial_share: float = setting(0.25, "dpgan: share of the run, at its end, that is adversarial.", high=0.75)


@dataclass(frozen=True, kw_only=True)
class RewriterSettings(Settings):
    attribute_columns: tuple[str, ...] = setting((), "Rewriters: the columns that hold labels, one an attribute.")
    both_directions: bool = setting(True, "Rewriters: a pair's later row is also a source for its earlier one.")
    written_words: int = setting(2_000, "Rewriters: how many of the most frequent words a model can write.", low=10)
    balance: float = setting(0.5, "Rewriters: 0 takes labels as they come, 1 takes rare ones as often.", high=1)
    warm_share: float = setting(
        0.4, "Rewriters: share of the run, at its start, in which the model does not learn from its samples.", high=1
    )
    sample_temperature: float = setting(0.7, "Rewriters: temperature of the samples in training.", low=0.01, high=2)
    candidates: int = setting(1, "Rewriters: rewrites of a sentence to choose among.", low=1, high=64)
    critic_temperature: float = setting(
        1.0, "rewriter: above 1, the choice trusts the critic less, and so makes stronger changes.", low=0.1, high=20
    )
    attribute_size: int = setting(200, "rewriter_paper, ctrlgen, crossalign: size of the attribute embedding.", low=1)
    discriminator_size: int = setting(500, "rewriter_paper, crossalign: size of the discriminators.", low=2)
    adversarial_weight: float = setting(1.0, "rewriter_paper, ctrlgen, crossalign: weight of the attribute loss.")
    content_loss: str = setting(
        "interpolated",
        "rewriter_paper: what a sentence is reconstructed from.",
        choices=("interpolated", "autoencoding", "backtranslation"),
    )


@dataclass(frozen=True, kw_only=True)
class DecodeSettings(Settings):
    cautious_end: float = setting(0.5, "A greedy text ends only where the end has this probability.", high=0.99)
    no_repeat: int = setting(4, "Length in tokens of the phrases that a text may not repeat; 0 allows any repeat.")
    repeat_penalty: float | None = setting(
        None, "What a logit loses for repeating a pair of tokens. Unset: 1.5 for long texts, 0 for short.", high=100
    )


@dataclass(frozen=True, kw_only=True)
class KLSettings(Settings):
    kl_rule: str = setting("pi", "What sets the KL term's weight.", choices=("pi", "cost", "cyclical", "fixed"))
    kl_target: float | Literal["auto"] = setting(
        2.0, "pi: the KL to hold, in nats a text; higher gives more varied texts. auto: the run finds one.", low=0.01
    )
    kp: float = setting(-0.05, "pi: proportional gain.", low=-10, high=0)
    ki: float = setting(-0.01, "pi: integral gain.", low=-10, high=0)
    anneal_share: float = setting(0.225, "cost: share of the run over which the weight rises.", low=0.001, high=1)
    anneal_cycles: int = setting(5, "cyclical: cycles in the run.", low=1)
    kl_weight: float = setting(1.0, "fixed: the weight.")


@dataclass(frozen=True, kw_only=True)
class LoopSettings(Settings):
    train_minutes: float | None = setting(None, "Train for about this long, as a recorded number of steps.", low=0.01)
    train_steps: int | None = setting(None, "Train this many steps. With neither: until validation stalls.", low=1)
    optimizer: str = setting(
        "adamw", "muon: Muon on the layers' matrices; slower steps that learn more.", choices=("muon", "adamw")
    )
    learning_rate: float = setting(4e-3, "Peak learning rate.")
    warmup_steps: int = setting(100, "Steps over which the learning rate rises to its peak.")
    decay: str = setting(
        "linear",
        "linear: to zero at the run's end. root: that, or in a run of open length by the step's square root. "
        "steps: by 0.9 every 1,000 steps.",
        choices=("linear", "root", "steps"),
    )
    weight_decay: float = setting(0.05, "Decoupled weight decay, on matrices.")
    precision: str = setting(
        "auto",
        "Type of the activations. auto: 16 bits where the hardware computes in them.",
        choices=("auto", "float32", "bfloat16", "float16"),
    )
    seed: int = setting(0, "Seed of the initial weights, the batches and the noise.", high=MAX_SEED)


@dataclass(frozen=True, kw_only=True)
class TrainConfig(
    LoopSettings, KLSettings, DecodeSettings, RewriterSettings, ModelSettings, DataSettings, ColumnSettings
):
    """All that `apex_tf.train` needs. Each field is the flag of the same name."""

    data: str | os.PathLike[str] = setting("", f"Training file: {FORMATS}.")
    model_dir: str | os.PathLike[str] = setting("", "Folder for the model. The same command resumes in it.")
    init_from: str | os.PathLike[str] = setting(
        "", "Go on from this model's best weights and settings, on new data. Its folder is only read."
    )
    cache_dir: str | os.PathLike[str] = setting(
        "auto", "Where a large file's prepared data is kept for later runs. auto: the user's cache. Empty: nowhere."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.train_minutes and self.train_steps:
            raise UserError("Give --train_minutes or --train_steps, not both.")
        if self.kl_rule in ("cost", "cyclical") and not (self.train_minutes or self.train_steps):
            raise UserError(
                f"--kl_rule={self.kl_rule} follows the run's length: give --train_minutes or --train_steps."
            )
        if self.attribute_columns and not self.rewrites:
            raise UserError("--attribute_columns is for a model that rewrites: add --config=rewriter.")
        if self.rewrites and (self.keyword_columns or self.context_columns):
            raise UserError("A rewriter takes no keywords or context. Name its labels with --attribute_columns.")
        if self.model in WRITERS[1:] and (self.slots or self.length_rate or self.reason_rate):
            raise UserError(
                f"--model={self.model} has no slots, lengths or styles: use --config={self.model}, and leave those off."
            )
        if self.pretrained and (self.model != "apex" or not self.slots):
            raise UserError("--pretrained is for Apex with keyword slots: use --config=pretrained.")
        if self.hidden_size % 2 or self.discriminator_size % 2:
            raise UserError("--hidden_size and --discriminator_size must be even: each direction has half.")
        if self.width % 2 or self.width % self.heads or self.heads % self.key_value_heads:
            raise UserError("--width must be even and a multiple of --heads, and --heads one of --key_value_heads.")

    @property
    def rewrites(self) -> bool:
        return self.model in REWRITERS

    def identity(self) -> dict[str, str]:
        """The flags that make the run, which stays the same when its files move."""
        flags = {name: value for name, value in self.as_flags().items() if name not in _LOCATIONS}
        return flags | ({"init_from": "DIR"} if self.init_from else {})

    @classmethod
    def preset(cls, name: str, **overrides: Any) -> Self:
        """The settings of `configs/NAME.cfg`, with `overrides` on top."""
        if name not in preset_names():
            raise UserError(f"There is no preset {name!r}. --config takes one of: {', '.join(preset_names())}.")
        flags: dict[str, Any] = read_flagfile((_PRESETS / f"{name}.cfg").read_text(encoding="utf-8"))
        return cls(**flags | overrides)

    @classmethod
    def continuing(cls, init_from: str | os.PathLike[str], **overrides: Any) -> Self:
        """The settings of a trained model, but for its files, columns and length, with `overrides` on top."""
        saved = Path(init_from).expanduser() / "flags.cfg"
        if not saved.is_file():
            raise UserError(
                f"{init_from} is no apex-tf model. Give --init_from the --model_dir that `train` was given."
            )
        flags: dict[str, Any] = read_flagfile(saved.read_text(encoding="utf-8", errors="replace"))
        own = {*_LOCATIONS, "train_minutes", "train_steps", *names_of(ColumnSettings)}
        kept = {name: flags[name] for name in names_of(cls) if name in flags and name not in own}
        kept["init_from"] = init_from
        return cls(**kept | overrides)


@dataclass(frozen=True, kw_only=True)
class WriteSettings(Settings):
    order: str | None = setting(
        None,
        "given: keywords appear as listed. free: the model orders them. Unset: given, but free for attribute lists.",
        choices=("given", "free"),
    )
    num: int = setting(1, "Distinct texts for each item, the most likely first.", low=1, high=100)
    diversity: float | None = setting(
        None, "0 gives the most likely text, 1 the most varied. Unset: the most likely, then samples.", high=1
    )
    temperature: float | None = setting(
        None, "Token temperature; --diversity then scales only the latent's deviation. Unset: the same.", high=1
    )
    seed: int = setting(0, "Seed of the sampled texts.", high=MAX_SEED)
    max_chars: int = setting(0, "The text ends at a sentence's end within this many characters. 0: any.", high=10**6)
    avoid: str = setting("", "Words and phrases that may not appear, with | or commas between.")
    style: str = setting(DESCRIPTION, "reason: one sentence, from one or two keywords.", choices=(DESCRIPTION, REASON))
    guards: bool = setting(True, "Refuse texts that state a fact which the request lacks. false is for research.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.diversity == 0 and not self.temperature and self.num > 1:
            raise UserError(f"--diversity=0 has only one text to give: raise it or leave it out for --num={self.num}.")


@dataclass(frozen=True, kw_only=True)
class OutputSettings(Settings):
    output_column: str = setting("", "Also put each text in this column, where it is empty.")
    overwrite: bool = setting(False, "Replace descriptions that exist, in --output_column and in a shop's import file.")


@dataclass(frozen=True, kw_only=True)
class ChoiceSettings(Settings):
    attribute_columns: tuple[str, ...] = setting((), "Rewrites: the columns that hold labels. A model knows its own.")
    set: str = setting("", "Rewrites: the values wanted, as NAME=VALUE. Unset: each label's next value.")


@dataclass(frozen=True, kw_only=True)
class JudgeSettings(ChoiceSettings):
    judge_data: str | os.PathLike[str] = setting(
        "", "Rewrites: labelled sentences that the judges learn from. Unset: the model's training file."
    )


def preset_names() -> list[str]:
    return sorted(file.name.removesuffix(".cfg") for file in _PRESETS.iterdir() if file.name.endswith(".cfg"))
