mpi_program = declare_dependency(
    include_directories: root,
    dependencies: [mpi, unsanitized, dependency('threads')],
)

foreach name : ['control', 'traffic']
    executable(name, name + '.c', 'scenario.c', dependencies: mpi_program)
endforeach

# As an interpreter would load it.
shared_module('traffic', 'traffic.c', 'scenario.c', dependencies: mpi_program)

executable(
    'foreign',
    'foreign.c',
    link_with: shared_library('foreign', 'foreign.c', c_args: '-DLIBRARY', dependencies: unsanitized),
    dependencies: unsanitized,
)
