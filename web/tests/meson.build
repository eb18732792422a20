browser_options = {
  'env': {'TAXASHIFT_PROGRAM': taxashift.full_path()},
  'depends': taxashift,
  'timeout': 900,
}

foreach name : ['access', 'accounts', 'analysis', 'designs', 'import', 'messages', 'network', 'questions', 'real', 'study', 'views']
  test(
    'web_' + name,
    find_program('node'),
    args: files(name + '.test.mjs'),
    suite: ['release', 'web'],
    is_parallel: false,
    kwargs: browser_options,
  )
endforeach

benchmark('web_taxa', find_program('node'), args: files('bench.mjs'), kwargs: browser_options)
