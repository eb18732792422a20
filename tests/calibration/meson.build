# A world names only the members that it needs.
calibration_library = static_library(
  'calibration',
  'repeat.c',
  'worlds.c',
  c_args: '-Wno-missing-field-initializers',
  dependencies: test_host,
)
calibration = declare_dependency(link_with: calibration_library, dependencies: test_host)

calibrate = executable('calibrate', 'calibrate.c', dependencies: calibration)
promises = executable('promises', 'promises.c', dependencies: calibration)
