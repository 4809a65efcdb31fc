"""A weight is never said so that it could be taken for the strength on the pack."""

import pytest

from hub.language import Wording
from hub.triggers.dose_label import dose_label


@pytest.mark.parametrize(
    ("amount", "name", "said"),
    [
        ("1000 mg", "Metformin 500 mg", "2 of your Metformin 500 mg (1000 mg in all)"),
        ("1 g", "Paracetamol 500mg", "2 of your Paracetamol 500mg (1 g in all)"),
        ("0.3 mg", "Thyroxine 100 mcg", "3 of your Thyroxine 100 mcg (0.3 mg in all)"),
        ("500 mg", "Metformin 500 mg", "500 mg of Metformin"),
        ("750 mg", "Metformin 500 mg", "750 mg of Metformin (from the pack marked 500 mg)"),
        ("500 mg", "Amoxil 250 mg/5 ml", "500 mg of Amoxil (from the pack marked 250 mg/5 ml)"),
        ("60 mg", "Zapain 30/500 mg", "60 mg of Zapain (from the pack marked 30/500 mg)"),
        ("20 mg", "Lasix 10 mg syrup", "20 mg of Lasix syrup (from the pack marked 10 mg)"),
        ("10 mg", "Ramipril", "10 mg of Ramipril"),
        ("2 tablets", "Metformin 500 mg", "2 tablets of Metformin 500 mg"),
    ],
)
def test_a_count_is_given_only_where_whole_pieces_make_up_the_weight(amount, name, said):
    assert Wording("en").say(dose_label(amount, name)) == said
