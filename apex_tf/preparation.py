"""A training file made ready. It needs no TensorFlow, so whatever is wrong with a run is said at once."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from apex_tf import tasks
from apex_tf.config import ColumnSettings, ModelSettings, TrainConfig
from apex_tf.data.batches import Batches
from apex_tf.data.cache import Cache, Prepared
from apex_tf.data.corpus import Corpus
from apex_tf.data.reading import read_items
from apex_tf.data.sentences.batches import SentenceBatches
from apex_tf.data.sentences.corpus import SentenceCorpus
from apex_tf.data.sentences.reading import read_labelled
from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder
from apex_tf.settings import flag_text, names_of

FEWEST_TEXTS = 1_500  # Where the presets are level on E2E (benchmarks/curve.py).
_ENGLISH = {"the", "and", "with", "is", "for", "of", "has", "this"}  # The pretrained preset knows no other language.

# What a model's weights depend on.
_SHAPING = [name for name in names_of(ModelSettings) if name not in ("dropout", "typical_rate", "adversarial_share")]
_SHAPING += ["slots", "vocabulary_merges", "written_words", "attribute_size", "discriminator_size"]


@dataclass(frozen=True)
class TrainingData:
    """Runs with the same file, columns and data settings can share it."""

    fingerprint: str
    language: Any  # A writer's `Language`, or a rewriter's `SentenceLanguage`.
    batches: Batches | SentenceBatches
    validation: Sequence[Any]  # Items, or groups of sentences.
    has_free_order: bool = False

    @classmethod
    def of(cls, config: TrainConfig, checks_size: bool = False) -> Self:
        """`checks_size` refuses a file that a pretrained model would serve better."""
        folder = ModelFolder(config.model_dir)
        if not config.data:
            raise UserError("Name the training file with --data.")
        base = _base_language(config) if config.init_from else None
        known = folder.language() if tasks.is_chief() and folder.is_resumable(config) else None
        if config.rewrites:
            file = read_labelled(Path(config.data), config.text_column, config.attribute_columns)
            sentences = SentenceCorpus.split(file, config)
            fingerprint = _checked(sentences.fingerprint(), config, known)
            return cls(fingerprint, *sentences.prepare(config, known, base), sentences.validation)

        cache = Cache(config)
        prepared = cache.load()
        if not prepared or (known and not known.is_same(prepared.language)):
            corpus = Corpus.split(read_items(Path(config.data), config), config)
            if checks_size and not known:
                _require_enough(corpus, config)
            fingerprint = _checked(corpus.fingerprint(), config, known)
            language, batches = corpus.prepare(config, known, base, None if known or base else _pieces(config))
            prepared = Prepared(fingerprint, language, batches.examples, corpus.validation, corpus.has_free_order)
            if not known:  # A folder's own language may be from another version.
                cache.save(prepared)
        fingerprint, language, examples, validation, has_free_order = prepared
        return cls(fingerprint, language, language.batches_of(examples, config), validation, has_free_order)

    def identity(self) -> str:
        """Equal on workers whose batches are."""
        return ascii([self.fingerprint, self.language.vocabulary.spellings(), self.batches.steps_per_epoch])


def _checked(fingerprint: str, config: TrainConfig, known: object) -> str:
    if known:
        ModelFolder(config.model_dir).is_resumable(config, fingerprint)
    return fingerprint


def _require_enough(corpus: Corpus, config: TrainConfig) -> None:
    texts = {item.text for item in corpus.training + corpus.validation}
    is_english = sum(bool(_ENGLISH.intersection(text.lower().split())) for text in texts) > len(texts) / 2
    if len(texts) < FEWEST_TEXTS and is_english:
        columns = {
            name: value for name, value in config.as_flags().items() if name in names_of(ColumnSettings) and value
        }
        flags = {"config": "pretrained", "data": config.data, "model_dir": config.model_dir, **columns}
        command = shlex.join(["apex-tf", "train", *(f"--{name}={value}" for name, value in flags.items())])
        raise UserError(
            f"{config.data} has {len(texts):,} different texts, and the default model needs about {FEWEST_TEXTS:,} to "
            f"learn a language from. Start from a pretrained one:\n\n    {command}\n\n"
            "With --config=default it trains anyway."
        )


def _pieces(config: TrainConfig) -> dict[str, int] | None:
    if not config.pretrained:
        return None
    path = Path(config.pretrained).expanduser()
    if (
        "://" not in config.pretrained
        and ("/" in config.pretrained or path.exists())
        and not (path / "config.json").is_file()
    ):
        cause = "has no config.json" if path.is_dir() else "is no folder"
        raise UserError(f"--pretrained={path} {cause}. Give a model's folder, a KerasHub preset or hf://OWNER/NAME.")
    from apex_tf.models.pretrained.presets import pieces_of  # This one does import TensorFlow.

    return pieces_of(config.pretrained)


def _base_language(config: TrainConfig) -> Any:
    base = ModelFolder.open(config.init_from)
    if Path(config.model_dir).resolve().is_relative_to(base.path.resolve()):
        raise UserError(f"--init_from leaves {base.path} as it is: give --model_dir a new folder outside it.")
    theirs = base.config()
    if differing := [name for name in _SHAPING if getattr(theirs, name) != getattr(config, name)]:
        raise UserError(
            f"{base.path} has --{differing[0]}={flag_text(getattr(theirs, differing[0]))}, which its weights depend "
            "on. Leave that flag and --config out; in Python, use TrainConfig.continuing."
        )
    return base.language()
