"""What a run has written so far. It lives on disk, so memory stays flat and an interrupted run resumes."""

import contextlib
import hashlib
import json
import logging
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from apex_tf.errors import UserError

log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    """Of one product."""

    rows: int  # How many it has in the file.
    texts: list[str]
    status: str
    request: str = ""


class Journal:
    def __init__(self, database: sqlite3.Connection, run: str) -> None:
        """Starts afresh unless it was kept for this very `run`."""
        self._database = database
        database.executescript(
            """
            PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS run (name TEXT);
            CREATE TABLE IF NOT EXISTS outcomes (products INTEGER, json TEXT);
            CREATE TABLE IF NOT EXISTS texts (hash INTEGER PRIMARY KEY, failures INTEGER DEFAULT 0);
            """
        )
        if database.execute("SELECT name FROM run").fetchall() != [(run,)]:
            with database:
                for table in ("run", "outcomes", "texts"):
                    database.execute(f"DELETE FROM {table}")
                database.execute("INSERT INTO run VALUES (?)", (run,))

    @property
    def products(self) -> int:
        return int(self._database.execute("SELECT total(products) FROM outcomes").fetchone()[0])

    def claim(self, texts: Sequence[str]) -> list[int | None]:
        """Takes each text for its product: None. If it is taken, how often a search for another has failed."""
        hashes = list(map(_hash, texts))
        query = "SELECT hash, failures FROM texts WHERE hash IN (SELECT value FROM json_each(?))"
        taken = dict(self._database.execute(query, (json.dumps(hashes),)))
        answers = []
        for key in hashes:
            answers.append(taken.get(key))
            taken.setdefault(key, 0)
        self._database.execute(
            "INSERT OR IGNORE INTO texts (hash) SELECT value FROM json_each(?)", (json.dumps(hashes),)
        )
        return answers

    def count_failures(self, texts: Sequence[str]) -> None:
        self._database.executemany(
            "UPDATE texts SET failures = failures + 1 WHERE hash = ?", ((_hash(t),) for t in texts)
        )

    def add(self, outcomes: Sequence[Outcome]) -> None:
        """Together with the claims since the last call, or not at all."""
        with self._database:
            self._database.execute(
                "INSERT INTO outcomes VALUES (?, ?)", (len(outcomes), json.dumps(outcomes, check_circular=False))
            )

    def outcomes(self) -> Iterator[Outcome]:
        for (batch,) in self._database.execute("SELECT json FROM outcomes ORDER BY rowid"):
            yield from map(Outcome._make, json.loads(batch))


@contextlib.contextmanager
def journal_for(output: Path, run: str) -> Iterator[Journal]:
    """Beside `output`. It is deleted when the block ends well, or with nothing in it."""
    path = output.with_name(f".{output.name}.journal")
    is_needed = True
    try:
        with contextlib.closing(sqlite3.connect(path, timeout=0)) as database:
            journal = Journal(database, run)
            try:
                yield journal
                is_needed = False
            finally:
                if is_needed := is_needed and journal.products > 0:
                    log.info("%s products are done. The same command goes on from there.", f"{journal.products:,}")
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise UserError(
                f"Another process is writing {output}. Wait for it, or give --output another name."
            ) from None
        raise UserError(
            f"Cannot keep the run's progress in {path}: {error}. Check the disk, or delete that file."
        ) from None
    finally:
        if not is_needed:
            path.unlink()


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
