project(
  'taxashift',
  'c',
  version: '0.3.0',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release'],
)

cc = meson.get_compiler('c')
gnome = import('gnome')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DTXS_VERSION="@0@"'.format(meson.project_version()),
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-Wconversion',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  '-fno-math-errno',
  '-fno-trapping-math',
  language: 'c',
)

root = include_directories('.')

subdir('core')
subdir('api')
subdir('web')
subdir('server')
taxashift = executable('taxashift', server_sources, dependencies: server_dependencies, install: true)
subdir('deploy')
if get_option('tests')
  subdir('tests')
  if get_option('web')
    subdir('web/tests')
  endif
endif
