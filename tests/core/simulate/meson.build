unit_tests += {'source': files('test_simulate.c')}
