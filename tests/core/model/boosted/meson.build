unit_tests += {'source': files('test_boosters.c', 'oracle.c')}
unit_tests += {'source': files('test_boosted_learners.c')}
