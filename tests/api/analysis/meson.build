foreach name : [
  'test_all_ranks.c',
  'test_analysis.c',
  'test_drawn_designs.c',
  'test_findings.c',
  'test_forecasts.c',
  'test_odd_designs.c',
  'test_questions.c',
  'test_regimens.c',
  'test_study_designs.c',
]
  unit_tests += {'source': files(name, '../assess/jobs.c'), 'dependencies': [dataset_fixture]}
endforeach
