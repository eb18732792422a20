unit_tests += {'source': files('test_network.c')}
