unit_tests += {'source': files('test_clades.c')}
unit_tests += {'source': files('test_select.c')}
unit_tests += {'source': files('test_own_scale.c')}
