unit_tests += {'source': files('test_diversity.c')}
unit_tests += {'source': files('test_grid.c')}
unit_tests += {'source': files('test_recipe.c')}
