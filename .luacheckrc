-- Slurm is built with any Lua from 5.1 on.
std = "min"
max_line_length = 100
read_globals = { "slurm" }
files["client/slurm-hook/job_submit.lua.in"].globals = { "slurm_job_submit", "slurm_job_modify" }
