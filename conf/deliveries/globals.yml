demo: deliveries  # writes the synthetic table when it is absent
