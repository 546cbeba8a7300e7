# A demo with two actions under one budget: 12,000 synthetic members of a chain of gyms.
data:
  file: data/members/01_raw/members_demo.csv
  target: left
  id: member_id
  labels:
    visits_last_month: Visits last month
    months_a_member: Months a member
    complaints: Complaints
    distance_km: Distance in km
    uses_app: Uses the app

economics:
  currency: EUR
  event_cost: 8 * monthly_fee
  actions:  # the success rates are guesses, until `bakeoff experiment` measures them
    email: {action_cost: 2, success_rate: 0.05}
    call: {action_cost: 15, success_rate: 0.3, capacity: 2000}
  budget: 36000
  batch_size: 12000
  rest_days: 60

scoring:
  control_share: 0.25

report:
  title: Members
  source: synthetic demo data
  row: member
  event: leaving
  events: leavers
  success: stay
  period: month
