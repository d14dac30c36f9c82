train = executable(
    'train',
    'episodes.c',
    'figures.c',
    'fit.c',
    'main.c',
    dependencies: common,
    build_by_default: false,
)
