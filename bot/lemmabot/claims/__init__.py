"""Check that lemmas and contracts say what their English requirements do.

`requirements` finds the claims, and `selection` keeps those whose meaning changed. `probes` asks
Dafny about them, `model` asks the models, and `status` makes one result of the two. `coverage`
lists what has no partner, and `fixes` offers a stronger contract where one can be proved.
"""

from lemmabot.claims.check import check_claims

__all__ = ["check_claims"]
