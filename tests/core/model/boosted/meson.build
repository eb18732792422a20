unit_tests += {'source': files('test_boosters.c', 'oracle.c')}
