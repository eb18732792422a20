unit_tests += {'source': files('test_association.c')}
