"""Writes synthetic_catalog.csv: invented products, described by model-written templates.

It exists to show the commands at work and to drive the tests. It says nothing about quality on real data.
"""

import csv
import random
from pathlib import Path

VALUES = {
    "product": "shirt, dress, jacket, sweater, blouse, cardigan, coat, skirt, hoodie, tunic, blazer, jumpsuit",
    "material": "linen, cotton, merino wool, silk, denim, corduroy, cashmere, hemp, twill, jersey, flannel, velvet",
    "color": "navy, black, white, sage, rust, charcoal, cream, mustard, teal, burgundy, sand, sky blue, forest green",
    "fit": "relaxed fit, slim fit, regular fit, boxy cut, tailored cut, loose fit, cropped cut, longline cut",
    "detail": "patch pockets, horn buttons, flat seams, side slits, contrast stitching, ribbed trims, hidden pockets",
    "occasion": "the office, weekends, travel, summer evenings, cold mornings, dinners out, city walks",
}
# A text opens with a sentence that names the product, then has one sentence for each attribute left, in any order.
OPENINGS = [
    "This {product} is an easy favourite.",
    "Meet your new {product}.",
    "This {color} {product} goes with everything.",
    "Our {material} {product} is made to last.",
    "A {color} {material} {product} to reach for every day.",
    "{material} makes this {product} a pleasure to wear.",
    "Cut from {material}, this {color} {product} feels as good as it looks.",
    "A {fit} gives this {product} its easy shape.",
    "With its {fit}, this {material} {product} moves with you.",
    "{color} suits this {product} well.",
    "{detail} set this {product} apart.",
    "Made for {occasion}, this {product} earns its place.",
    "{brand} brings you a {product} to keep.",
    "This {product} from {brand} gets the basics right.",
]
SENTENCES = {
    "material": ["It is made of soft {material}.", "The {material} feels good all day.", "We cut it from {material}."],
    "color": ["It comes in {color}.", "The {color} shade is easy to match.", "{color} keeps the look calm."],
    "fit": ["It has a {fit}.", "The {fit} sits just right.", "A {fit} gives it a clean line."],
    "detail": ["{detail} finish it off.", "Look closer and you will find {detail}.", "It is finished with {detail}."],
    "occasion": ["Wear it for {occasion}.", "It is just right for {occasion}.", "Keep it ready for {occasion}."],
    "brand": ["It is designed by {brand}.", "{brand} made it with care."],
}
SYLLABLES = ["Vel", "Nor", "Quil", "Bram", "Zor", "Tam", "Lum", "Fen"], ["a", "o", "i", "u"], ["ck", "ra", "nd", "x"]


def product(rng: random.Random) -> dict[str, str]:
    values = {label: rng.choice(options.split(", ")) for label, options in VALUES.items()}
    values["brand"] = "".join(map(rng.choice, SYLLABLES))
    opening = rng.choice(OPENINGS)
    used = [label for label in values if f"{{{label}}}" in opening]
    others = rng.sample([label for label in SENTENCES if label not in used], rng.randint(0, 3))
    sentences = [template.format(**values) for template in (opening, *(rng.choice(SENTENCES[key]) for key in others))]
    return {
        "keywords": " | ".join(f"{label}={values[label]}" for label in values if label in used + others),
        "text": " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences),
    }


if __name__ == "__main__":
    rng = random.Random(0)
    with Path(__file__).with_name("synthetic_catalog.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["keywords", "text"], lineterminator="\n")
        writer.writeheader()
        writer.writerows(product(rng) for _ in range(2000))
