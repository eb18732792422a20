unit_tests += {'source': files('test_simulate.c')}
unit_tests += {'source': files('test_trial.c')}
