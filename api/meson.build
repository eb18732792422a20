api_dependencies = [
  core,
  dependency('jansson', include_type: 'system'),
  dependency('gio-2.0', include_type: 'system'),
]
api_sources = []

# Each name N stands for a `const txs_job_type txs_job_N`.
job_types = []

# Merged into the one OpenAPI document, whose schemas also check requests and fill in defaults.
openapi_parts = files('openapi.json')

foreach folder : ['base', 'datasets', 'analysis', 'community', 'compare', 'assess', 'host', 'network', 'routes']
  subdir(folder)
endforeach

job_rows = ''
foreach name : job_types
  job_rows += ' ROW(@0@)'.format(name)
endforeach
configure_file(output: 'job_table.h', configuration: {'TXS_JOB_TYPES(ROW)': job_rows})

openapi = custom_target(
  input: openapi_parts,
  output: 'openapi.merged.json',
  command: [
    find_program('jq'), '--slurp', '--compact-output', '--arg', 'version', meson.project_version(),
    '--from-file', files('merge.jq'), '@INPUT@',
  ],
  capture: true,
)
api_sources += gnome.compile_resources(
  'api_resources',
  'api.gresource.xml',
  c_name: 'txs_api',
  dependencies: openapi,
)

api_library = static_library('taxashift-api', api_sources, dependencies: api_dependencies)
api = declare_dependency(link_with: api_library, dependencies: api_dependencies)
