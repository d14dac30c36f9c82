# This runs inside other programs, so it may use nothing of common/ that aborts without memory.
libprofd_core = static_library(
    'profd-core',
    'answers.c',
    'columns.c',
    'connection.c',
    'json-text.c',
    'profd.c',
    'requests.c',
    'result.c',
    'transport.c',
    dependencies: common,
    pic: true,
)

libprofd = shared_library(
    'profd',
    link_whole: libprofd_core,
    link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libprofd.map',
    link_depends: 'libprofd.map',
    dependencies: common,
    # The first number is the soname's, and stays. The second rises when the interface grows.
    version: '1.2.0',
    install: true,
)

install_headers('profd.h')

# Given the target, meson would make users install jansson's headers, which they do not need.
import('pkgconfig').generate(
    name: 'libprofd',
    description: 'Client library of profd, which predicts the cost of cluster tasks',
    libraries: ['-L${libdir}', '-lprofd'],
)
