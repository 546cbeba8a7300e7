demo: members  # writes the synthetic table when it is absent
