unit_tests += {'source': files('test_simulate_job.c', 'jobs.c')}
