"""`bakeoff.fit` on a campaign, as a script like `peer_effects.py`.

Arguments: the campaign's table, the table to decide on, and the file for the decisions.
"""

import sys

import numpy as np
import pandas as pd

import bakeoff

if __name__ == "__main__":
    table, fresh = (pd.read_csv(path) for path in sys.argv[1:3])
    study = bakeoff.fit(
        table,
        "y",
        data={"treatment": "arm", "control": "none"},
        economics={"event_cost": 1000, "action_cost": 50},
    )
    np.save(sys.argv[3], study.model.predict(fresh) if study.model else np.zeros(len(fresh)))
