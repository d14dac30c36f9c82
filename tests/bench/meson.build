python = find_program('/usr/bin/python3', 'python3', required: false, disabler: true)
bench_env = {'PROFD_BUILD': meson.project_build_root()}

load = executable('bench-load', 'load.c', dependencies: common, build_by_default: false)
echo = executable(
    'bench-echo',
    'echo.c',
    dependencies: [common, dependency('libevent_core')],
    build_by_default: false,
)

foreach name : ['serve', 'traces', 'history', 'years', 'growth', 'order', 'run', 'fairness', 'simulate']
    benchmark(
        name,
        python,
        args: files(name + '.py'),
        env: bench_env,
        depends: [profctl, profd, load, echo],
        timeout: 0,
    )
endforeach

benchmark('relay', python, args: files('relay.py'), env: bench_env, depends: [profd, profd_relay], timeout: 0)
benchmark('rank', executable('bench-rank', 'rank.c', dependencies: common, build_by_default: false))
benchmark(
    'tracer',
    python,
    args: [
        files('tracer.py'),
        tracer,
        executable('bench-tracer', 'tracer.c', dependencies: mpi_program, build_by_default: false),
    ],
    env: bench_env,
    timeout: 0,
)
benchmark(
    'phases',
    python,
    args: [
        files('phases.py'),
        executable(
            'bench-phases',
            'phases.c',
            include_directories: root,
            link_with: libprofd_phase,
            build_by_default: false,
        ),
    ],
    env: bench_env,
    depends: profctl,
)
