import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def shop():
    """Two years of synthetic purchases, by buyers who each have their own pace and then stop."""
    rng = np.random.default_rng(0)
    first, life = rng.uniform(0, 600, 1200), rng.exponential(400, 1200)
    buyer = np.repeat(np.arange(1200), 1 + rng.poisson(rng.gamma(2, 0.012, 1200) * life))
    day = np.floor(first[buyer] + rng.random(len(buyer)) * life[buyer])
    log = {
        "buyer": [f"B{number:04d}" for number in buyer],
        "day": np.datetime64("2024-01-01") + day.astype("timedelta64[D]"),
        "value": rng.gamma(2, 15, len(buyer)).round(2),
    }
    return pd.DataFrame(log)[day < 731].reset_index(drop=True)
