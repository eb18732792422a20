unit_tests += {'source': files('test_analysis.c', '../assess/jobs.c')}
