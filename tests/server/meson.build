foreach name : ['fairness', 'routes', 'settings', 'store']
  unit_tests += {'source': files('test_@0@.c'.format(name)), 'dependencies': [server]}
endforeach

subdir('jobs')
