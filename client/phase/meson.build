# These run inside programs that have no sanitizer, whose runtime must be a process's first library.
unsanitized = declare_dependency(compile_args: '-fno-sanitize=all', link_args: '-fno-sanitize=all')

run_socket = static_library(
    'run-socket',
    'run-socket.c',
    gnu_symbol_visibility: 'hidden',
    include_directories: root,
    # The dependency's link flag would reach profctl.
    c_args: '-fno-sanitize=all',
)

# The static one serves programs that must also run where profd is not installed.
libprofd_phase = both_libraries(
    'profd-phase',
    'phase.c',
    link_whole: run_socket,
    gnu_symbol_visibility: 'hidden',
    include_directories: root,
    dependencies: [dependency('dl'), unsanitized],
    version: '1.0.0',
    install: true,
)

install_headers('profd-phase.h', 'profd.f90')

import('pkgconfig').generate(
    name: 'libprofd-phase',
    description: 'Names the phases of a program, for profd to learn',
    libraries: ['-L${libdir}', '-lprofd-phase'],
    variables: {'fortran_source': '${includedir}/profd.f90'},
)
