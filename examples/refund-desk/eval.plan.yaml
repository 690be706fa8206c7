# reeve eval eval.plan.yaml --team team.plan.yaml

- case_id: courtesy_is_answered_directly
  goal: Thank you, that was all I needed.
  workers:
    investigator: { status: not_assigned }
    reviewer: { status: not_assigned }
  expected: { final_status: succeeded, max_assignments: 1 } # the planner's own

- case_id: question_about_an_order_goes_to_one_role
  goal: What did the carrier find out about order A-1002?
  workers:
    investigator: { status: succeeded }
    reviewer: { status: not_assigned }
  expected: { final_status: succeeded, answer: { pattern: '[Ll]ost' } }
