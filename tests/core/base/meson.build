unit_tests += {'source': files('test_base.c')}
