outcomes: null        # a file with the id and the target

monitoring:
  acted: true         # false if nobody acted on the lists, as in a blind check
  outcomes_for: null  # the file name or date of the outcomes' batch, where ids recur
