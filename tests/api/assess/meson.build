foreach name : ['test_simulate_job.c', 'test_evaluate_job.c', 'test_repeating_jobs.c', 'test_boosted_jobs.c']
  unit_tests += {'source': files(name, 'jobs.c')}
endforeach
