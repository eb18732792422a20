foreach name : ['test_simulate_job.c', 'test_evaluate_job.c', 'test_repeating_jobs.c', 'test_boosted_jobs.c']
  unit_tests += {'source': files(name, 'jobs.c')}
endforeach

calibrate_boosted = executable(
  'calibrate_boosted',
  'calibrate_boosted.c',
  '../../calibration/repeat.c',
  '../../calibration/worlds.c',
  c_args: '-Wno-missing-field-initializers',
  dependencies: test_host,
)
