hook_dir = get_option('datadir') / 'profd' / 'slurm'

install_data('hook.lua', 'slurm.conf', install_dir: hook_dir)
install_subdir('profd', install_dir: hook_dir)
configure_file(
    input: 'job_submit.lua.in',
    output: 'job_submit.lua',
    configuration: {'hookdir': get_option('prefix') / hook_dir},
    install_dir: hook_dir,
)
