unit_tests += {'source': files('test_schema.c')}
unit_tests += {'source': files('test_text.c')}
