foreach name : ['test_cancelling.c', 'test_simulate_job.c', 'test_evaluate_job.c', 'test_repeating_jobs.c']
  unit_tests += {'source': files(name, 'jobs.c')}
endforeach

unit_tests += {'source': files('test_power_job.c', 'jobs.c')}

calibrate_boosted = executable('calibrate_boosted', 'calibrate_boosted.c', dependencies: calibration)
foreach learner, quick : {'boosted_linear': ['10', '^drift|arms'], 'boosted_trees': ['3', '^drift$']}
  test(learner + '_calibration', calibrate_boosted, args: [learner] + quick, suite: 'release', timeout: 900)
endforeach

# Too slow under the sanitizers.
test(
  'test_boosted_jobs',
  executable('test_boosted_jobs', 'test_boosted_jobs.c', 'jobs.c', dependencies: test_support),
  suite: 'release',
  timeout: 900,
)
