demo: subscribers  # writes the synthetic table and logs when they are absent
