"""Featuretools on the purchases, run by the peers' own Python: `peer_features.py FOLDER`.

It reads `log.parquet` and `rows.parquet`, writes `theirs.parquet`, and prints processor seconds.
"""

import sys
import time
from pathlib import Path

import featuretools as ft
import pandas as pd


def features(log, rows):
    shop = ft.EntitySet("shop")
    shop.add_dataframe(log, "purchases", index="line", make_index=True, time_index="date")
    shop.normalize_dataframe("purchases", "customers", "customer_id")
    shop.add_last_time_indexes()
    numbers = ["count", "sum", "mean", "max", "min"]
    options = {"entityset": shop, "target_dataframe_name": "customers", "trans_primitives": []}
    options |= {"cutoff_time": rows, "include_cutoff_time": False, "cutoff_time_in_index": True}
    ever, _ = ft.dfs(
        agg_primitives=["count", "sum", "mean", "time_since_first", "time_since_last"], **options
    )
    recent, _ = ft.dfs(agg_primitives=numbers, training_window="90 days", **options)
    return ever.join(recent.add_prefix("90 "))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    log, rows = (pd.read_parquet(folder / f"{name}.parquet") for name in ("log", "rows"))
    started = time.process_time()
    found = features(log, rows.rename(columns={"as_of": "time"}))
    print(time.process_time() - started)
    found.reset_index().astype({"customer_id": int}).to_parquet(folder / "theirs.parquet")
