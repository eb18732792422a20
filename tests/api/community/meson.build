foreach name : ['test_community_job.c', 'test_community_twins.c']
  unit_tests += {'source': files(name, '../assess/jobs.c')}
endforeach
