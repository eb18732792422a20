subdir('boosted')
