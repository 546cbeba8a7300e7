demo: loans  # writes the synthetic table when it is absent
