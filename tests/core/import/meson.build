unit_tests += {'source': files('test_import_values.c')}
