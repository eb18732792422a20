# The files of the front end, as a GResource under /web/.
web_sources = []

if get_option('web')
  web_bundle = custom_target(
    output: ['app.js', 'app.css', 'inter.woff2'],
    depfile: 'app.d',
    depend_files: files('tsconfig.json'),
    command: [find_program('node'), files('bundle.mjs'), '@OUTDIR@'],
  )
  web_sources += gnome.compile_resources(
    'web_resources',
    'web.gresource.xml',
    c_name: 'txs_web',
    dependencies: web_bundle,
  )
endif
