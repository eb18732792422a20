unit_tests += {'source': files('test_design.c')}
