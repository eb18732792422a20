unit_tests += {'source': files('test_select.c')}
