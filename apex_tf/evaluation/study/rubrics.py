"""What graders are asked, in each paper's study."""

from collections.abc import Mapping
from typing import NamedTuple


class Rubric(NamedTuple):
    shown: tuple[str, str]  # The columns that say what was asked of a text.
    grades: Mapping[str, range]  # By criterion.
    instructions: str
    is_side_by_side: bool = False  # An item's texts stand together.


DESCRIPTIONS = Rubric(
    ("keywords", "reference"),
    {"fluency": range(3), "relevance": range(3)},
    """\
Each row of your sheet has a product's keywords, a reference text, and a text to grade. Grade that text twice.

fluency    2: it reads as a person's writing.  1: it is clumsy, but clear.  0: it is not.
relevance  2: it is true to the keywords.  1: it leaves some out, or adds to them.  0: it is not.

The reference shows one good answer; a text need not resemble it. Work alone, and leave the id column as it is.
""",
)
REWRITES = Rubric(
    ("source", "wanted"),
    {"attribute": range(2), "content": range(2), "fluency": range(1, 6)},
    """\
Each row of your sheet has a source sentence, what was wanted of its rewrite, and a text to grade. The rewrites of one
source stand together. Grade each three times.

attribute  1: the text has all that was wanted.  0: it does not, or you cannot tell.
content    1: of this source's rewrites, it best keeps what the source is about. Several may share that, or none.
           0: for the others.
fluency    From 5, it reads as a person's writing, to 1, it is no language at all.

Work alone, and leave the id column as it is.
""",
    is_side_by_side=True,
)
RUBRICS = {"descriptions": DESCRIPTIONS, "rewrites": REWRITES}
