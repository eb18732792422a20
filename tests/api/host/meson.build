foreach name : ['test_host_associations.c', 'test_host_outcomes.c']
  unit_tests += {
    'source': files(name, '../assess/jobs.c'),
    'dependencies': [dataset_fixture, host_worlds],
  }
endforeach
