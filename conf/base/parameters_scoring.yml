batch: null         # the file to score

scoring:
  control_share: 0  # share of the flagged rows left untouched, to measure what the action achieves
  date: null        # the day of deciding, for the log and for ages, as 2024-01-31; by default today
  name: null        # the batch's name in the log; by default its file's
  again: keep       # for a batch that is logged already: keep its decisions, replace them, or log it as new
  allow_empty: []   # leading columns that may be wholly empty
  accept_logs: []   # logs that are right, though unlike those of training
  # For a batch or outcomes file that can be read in two ways:
  sheet: null
  encoding: null
  decimal: null
  day_first: null
  percent: null
  zone: null        # the time zone of training's times, if they named none
