outcomes: null        # a file with the id and the target

monitoring:
  acted: true         # false if nobody acted on the lists, as in a blind check
  outcomes_for: null  # the file name or date of the outcomes' batch, where ids recur
  absent: null        # for a batch's ids that the outcomes lack: no_event, or unknown
  by_position: false  # true joins rows in their order, where ids repeat or there are none
  outcome_days: 0     # outcomes count only if they are known so many days after their batch
  date: null          # the day on which the outcomes were known; by default today
