python3 = find_program('/usr/bin/python3', 'python3', required: get_option('python'))
if not python3.found()
    subdir_done()
endif

# Under /usr/local, meson's own choice is a directory that Debian's Python does not search.
packages_dir = run_command(
    python3,
    '-c',
    '''
import site, sys
lib = sys.argv[1] + "/lib/"
searched = [path for path in site.getsitepackages() if path.startswith(lib)]
print([*searched, lib + "python%d.%d/site-packages" % sys.version_info[:2]][0])
''',
    get_option('prefix'),
    check: true,
).stdout().strip()

install_subdir(
    'profd',
    install_dir: packages_dir,
    exclude_directories: ['__pycache__', 'snakemake/__pycache__'],
)
