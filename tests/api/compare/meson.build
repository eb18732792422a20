unit_tests += {'source': files('test_compare.c', '../assess/jobs.c')}
