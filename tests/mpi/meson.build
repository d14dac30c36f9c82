# For the benchmark, which uses MPICH.
mpi_program = disabler()
if not tracer.found()
    subdir_done()
endif

foreach kind, mpi : mpis
    # Of an MPI that was named by its header's directory, no library is known.
    if mpi.type_name() == 'internal'
        continue
    endif

    needs = declare_dependency(include_directories: root, dependencies: [mpi, unsanitized, dependency('threads')])
    if kind == 'mpich'
        mpi_program = needs
    endif
    foreach name : ['control', 'traffic']
        executable(name + '-' + kind, name + '.c', 'scenario.c', dependencies: needs)
    endforeach

    # As an interpreter would load it.
    shared_module('traffic-' + kind, 'traffic.c', 'scenario.c', dependencies: needs)
endforeach

executable(
    'foreign',
    'foreign.c',
    link_with: shared_library('foreign', 'foreign.c', c_args: '-DLIBRARY', dependencies: unsanitized),
    dependencies: unsanitized,
)

# The tests compile it as a user would. This tells the linters how.
executable(
    'ring',
    'languages/ring.c',
    include_directories: include_directories('../../client/phase'),
    link_with: libprofd_phase.get_static_lib(),
    dependencies: mpi_program,
    build_by_default: false,
)
