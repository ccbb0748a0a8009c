"""Do the lemmas say what was meant?

`inventory` finds the claims and `selection` keeps those whose meaning changed. `probes` asks Dafny
about them, `roundtrip` asks the models, and `outcome` makes one result of the two. `coverage` lists
what has no partner, and `fixes` offers a stronger contract where one can be proved.
"""

from lemmabot.claims.check import check_claims

__all__ = ["check_claims"]
