man_page = custom_target(
  output: 'taxashift.1',
  command: [files('man-page'), taxashift],
  depend_files: files('taxashift.1.in'),
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)

doc_folder = get_option('datadir') / 'doc' / 'taxashift'
install_subdir('..' / 'docs', install_dir: doc_folder)
