# Each MPI that is found, by its binary interface: 'mpich' or 'openmpi'.
mpis = {}
if get_option('mpi').allowed()
    foreach name : get_option('mpi_library') == 'auto' ? ['mpich', 'ompi-c'] : get_option('mpi_library').split(',')
        if name.startswith('/')
            mpi = declare_dependency(compile_args: ['-isystem', name])
        else
            mpi = dependency(name, required: get_option('mpi_library') != 'auto', include_type: 'system')
        endif
        if mpi.found()
            is_open_mpi = cc.get_define('OPEN_MPI', prefix: '#include <mpi.h>', dependencies: mpi) != ''
            mpis += {is_open_mpi ? 'openmpi' : 'mpich': mpi}
        endif
    endforeach
endif

tracers = []
tracer = disabler()
if not get_option('mpi').require(mpis != {}, error_message: 'found neither MPICH nor Open MPI').allowed()
    subdir_done()
endif

# The way from a call to its events crosses four files. Vectors would stall on records built field by field.
whole_program = cc.get_id() == 'gcc' ? ['-flto=auto', '-O3', '-fno-tree-vectorize'] : []
tracer_c_args = ['-ftls-model=initial-exec', whole_program]
tracer_needs = [dependency('threads'), dependency('dl'), unsanitized]
in_both = static_library(
    'tracer-common',
    'calls.c',
    'clock.c',
    'complaint.c',
    'regions.c',
    '../../common/base/alloc.c',
    '../../common/base/hash.c',
    '../../common/base/intmap.c',
    '../../common/base/system.c',
    c_args: tracer_c_args,
    gnu_symbol_visibility: 'hidden',
    include_directories: root,
    link_with: run_socket,
    dependencies: unsanitized,
)
tracer_settings = {
    'link_args': ['-Wl,-z,nodelete', whole_program],
    'link_with': in_both,
    'c_args': tracer_c_args,
    'gnu_symbol_visibility': 'hidden',
    'include_directories': root,
    'install': true,
    'install_dir': get_option('libdir') / 'profd',
}

foreach kind, mpi : mpis
    needs = [mpi.partial_dependency(compile_args: true), tracer_needs]
    counted = files('collectives.c', 'point-to-point.c')
    large_counts = []
    if cc.get_define('MPI_VERSION', prefix: '#include <mpi.h>', dependencies: mpi).to_int() >= 4
        large_counts = static_library(
            'large-counts-' + kind,
            counted,
            c_args: ['-DLARGE_COUNTS', tracer_c_args],
            gnu_symbol_visibility: 'hidden',
            include_directories: root,
            dependencies: needs,
        )
    endif

    tracers += shared_library(
        'profd-mpi-' + kind,
        'busy-threads.c',
        'completion.c',
        'control.c',
        'encoder.c',
        'imports.c',
        'lanes.c',
        'library.c',
        'outlet.c',
        'process.c',
        'requests.c',
        'routes.c',
        'span.c',
        'thread-phases.c',
        'writer.c',
        counted,
        link_whole: large_counts,
        dependencies: needs,
        kwargs: tracer_settings,
    )
endforeach

tracer = shared_library(
    'profd-mpi',
    'preload/entry.c',
    'preload/fortran.c',
    'preload/loader.c',
    'preload/symbols.c',
    link_depends: tracers,
    dependencies: tracer_needs,
    kwargs: tracer_settings,
)
