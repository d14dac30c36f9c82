project(
    'profd',
    'c',
    version: '0.1.0',
    meson_version: '>= 1.0',
    default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
    '-D_GNU_SOURCE',
    '-DPROFD_VERSION="@0@"'.format(meson.project_version()),
    # Fused multiply-add would make a replayed log give other answers on another processor.
    '-ffp-contract=off',
    # Nothing reads errno after mathematics, so a square root can be one instruction.
    '-fno-math-errno',
    '-fstack-protector-strong',
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wwrite-strings',
    '-Wno-missing-field-initializers',
    language: 'c',
)

# The x87's extra precision would give other answers too.
if host_machine.cpu_family() == 'x86'
    add_project_arguments('-msse2', '-mfpmath=sse', language: 'c')
endif

root = include_directories('.')

subdir('common')
subdir('daemon')
subdir('client')
subdir('docs/man')
subdir('systemd')
subdir('tests')
