unit_tests += {'source': files('test_clades.c')}
unit_tests += {'source': files('test_select.c')}
