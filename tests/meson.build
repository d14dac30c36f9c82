fuzz_targets = static_library('fuzz-targets', 'fuzz/targets.c', dependencies: client, build_by_default: false)

if get_option('fuzzers')
    foreach name : ['clog1', 'clog2', 'slog1']
        executable(
            'fuzz-' + name,
            'fuzz/libfuzzer.c',
            c_args: '-DFUZZ_TARGET=fuzz_' + name,
            link_args: '-fsanitize=fuzzer',
            link_with: fuzz_targets,
            dependencies: client,
        )
    endforeach
endif

fuzz_requests = static_library('fuzz-requests', 'fuzz/requests.c', dependencies: daemon, build_by_default: false)

if get_option('fuzzers')
    executable(
        'fuzz-requests',
        'fuzz/libfuzzer.c',
        c_args: '-DFUZZ_TARGET=fuzz_requests',
        link_args: '-fsanitize=fuzzer',
        link_with: fuzz_requests,
        dependencies: daemon,
    )
endif

subdir('mpi')
subdir('bench')
subdir('train')

shared_module('shifted-clock', 'rigs/shifted-clock.c', name_prefix: '', override_options: 'b_sanitize=none')

cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
    subdir_done()
endif

test_data = '-DTEST_DATA="@0@"'.format(meson.current_source_dir() / 'data')
support = static_library(
    'support',
    'unit/support.c',
    c_args: test_data,
    dependencies: [common, cmocka],
)

foreach name : [
    'base',
    'clocks',
    'convert',
    'fuzz',
    'gpus',
    'histories',
    'human',
    'library',
    'meter',
    'mixture',
    'model',
    'power-filter',
    'predict',
    'pull',
    'queue',
    'ranges',
    'remaining-time',
    'run',
    'scorecard',
    'snapshot',
    'stats',
    'trace',
    'widths',
]
    test(
        name,
        executable(
            'test-' + name,
            'unit/test-' + name + '.c',
            c_args: test_data,
            link_with: [support, fuzz_targets],
            dependencies: [client, cmocka, dependency('threads')],
        ),
        timeout: 300,
    )
endforeach

test(
    'requests',
    executable('test-requests', 'unit/test-requests.c', link_with: [support, fuzz_requests], dependencies: [daemon, cmocka]),
    timeout: 300,
)

test('relay', executable('test-relay', 'unit/test-relay.c', link_with: support, dependencies: [relay, cmocka]))

shared_module('failing-disk', 'rigs/failing-disk.c', name_prefix: '', override_options: 'b_sanitize=none')
