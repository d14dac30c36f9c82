-- Stands in for slurmctld: loads the hook, and submits a job for each line of JSON.

local cjson = require("cjson")

local said

local function recorder(kind)
    return function(...) table.insert(said, { kind, string.format(...) }) end
end

rawset(_G, "slurm", {
    SUCCESS = 0,
    NO_VAL = 4294967294,
    log_user = recorder("user"),
    log_info = recorder("log"),
    log_error = recorder("log"),
})

local hook = dofile(arg[1])

for line in io.lines() do
    local call = cjson.decode(line)

    said = {}
    local code = hook.submit(call.job, call.partitions, 1000)
    print(cjson.encode({ code = code, job = call.job, said = said }))
    io.stdout:flush()
end
