batch: null         # the file to score

scoring:
  control_share: 0  # share of the flagged rows left untouched, to measure what the action achieves
  date: null        # the batch's date in the log, as 2024-01-31; by default today
  # For a batch or outcomes file that can be read in two ways:
  sheet: null
  encoding: null
  decimal: null
  day_first: null
