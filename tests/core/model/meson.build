unit_tests += {'source': files('test_curves.c')}
unit_tests += {'source': files('test_history.c')}
unit_tests += {'source': files('test_linear.c')}

subdir('boosted')
