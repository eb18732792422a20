unit_tests += {'source': files('test_verdict.c')}
