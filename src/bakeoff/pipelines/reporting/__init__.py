"""Put results into words, figures and a page. No statistic is computed here."""
