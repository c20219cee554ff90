"""Writes synthetic_reviews.csv: invented review sentences from model-written templates, labelled by construction.

It exists to show `rewrite` at work and to drive the tests. It says nothing about quality on real data.
"""

import csv
import random
from pathlib import Path

# A subject, whether it is plural, and what is said of it when the sentiment is positive and when negative.
TOPICS = [
    ("staff", True, "friendly helpful attentive", "rude unhelpful careless"),
    ("food", False, "delicious fresh hot", "bland stale cold"),
    ("delivery", False, "quick punctual", "slow late"),
    ("fabric", False, "soft sturdy", "scratchy flimsy"),
    ("prices", True, "fair reasonable", "steep absurd"),
    ("rooms", True, "clean bright", "dirty gloomy"),
    ("packaging", False, "neat tidy", "torn messy"),
    ("seams", True, "straight strong", "crooked weak"),
]
VERBS = {"past": ("was", "were"), "present": ("is", "are")}
OPENINGS = ["", "", "", "Honestly, ", "As usual, ", "At {name}, ", "For ${number}, ", "Here, "]
PLACES = ["", "", "", " here", " at {name}", " in this shop", " for order {number}"]
ADVERBS = ["", "", "really ", "very ", "always ", "quite "]
SYLLABLES = ["mar", "vel", "to", "quin", "sa", "bri", "lo", "den", "ka", "rus", "pe", "thi", "zan", "o", "wick"]
ROWS = 2_000


def sentence(rng: random.Random, sentiment: str, tense: str) -> str:
    clauses = []
    for subject, is_plural, *adjectives in rng.sample(TOPICS, rng.choice([1, 1, 2])):
        adjective = rng.choice(adjectives[sentiment == "negative"].split())
        clauses.append(f"the {subject} {VERBS[tense][is_plural]} {rng.choice(ADVERBS)}{adjective}")
    frame = rng.choice(OPENINGS) + " and ".join(clauses) + rng.choice(PLACES) + rng.choice("...!")
    text = frame.format(name="".join(rng.sample(SYLLABLES, 4)).title(), number=rng.randrange(5, 900))
    return text[0].upper() + text[1:]


def main() -> None:
    rng = random.Random(0)
    with (Path(__file__).parent / "synthetic_reviews.csv").open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["text", "sentiment", "tense"])
        for _ in range(ROWS):
            sentiment, tense = rng.choice(["positive", "negative"]), rng.choice(list(VERBS))
            rows.writerow([sentence(rng, sentiment, tense), sentiment, tense if rng.random() < 0.7 else ""])


if __name__ == "__main__":
    main()
