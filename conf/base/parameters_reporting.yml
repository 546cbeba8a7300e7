report:
  title: null
  source: null      # where the data comes from
  row: row          # what a row is: customer, order
  rows: null        # its plural, if not with -s
  event: event      # as in "the risk of churn"
  events: null      # what is counted: churners, late deliveries
  action: act on    # a verb: call, reject
  action_is: null   # adverse or favourable, for whoever gets it; by default from the verb and the amounts
  success: null     # what a row does when the action works, as in "30 will stay because of it"
  period: null      # of one batch: day, week, month, quarter, year or campaign. Needs economics.batch_size
  template: null    # the client's own .pptx or .potx, for the brief
  costs: false      # true also gives total cost in the recommendation
  segments: []      # columns to break results down by; by default the leading category
