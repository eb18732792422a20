unit_tests += {'source': files('test_schema.c')}
