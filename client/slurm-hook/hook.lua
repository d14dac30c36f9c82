-- What a site's job_submit.lua calls. Neither function raises an error or refuses a job.

local directory = debug.getinfo(1, "S").source:match("^@(.*/)") or "./"
package.path = directory .. "?.lua;" .. package.path

local log = require("profd.log")
local probe = require("profd.probe")

local hook = {}

-- These need lua-socket and lua-cjson, and an error while loading would stop slurmctld's start.
local loaded, submission = pcall(require, "profd.submission")

local function guarded(action, ...)
    local succeeded, reason = pcall(action, ...)
    if not succeeded then
        log.error("the hook failed, and the job goes on without it: " .. tostring(reason))
    end
    return slurm.SUCCESS
end

local function submit(job_desc, part_list, submit_uid)
    local is_probe = job_desc.name == probe.JOB_NAME

    if not loaded then
        local problem = "cannot load the hook: " .. tostring(submission):match("[^\n]*[^\n:]")
        log.error(problem)
        if is_probe then
            probe.answer({ { "problem", problem } })
        end
    elseif is_probe then
        probe.answer(submission.describe(submit_uid))
    else
        submission.annotate(job_desc, part_list)
    end
end

function hook.submit(job_desc, part_list, submit_uid)
    return guarded(submit, job_desc, part_list, submit_uid)
end

-- A job keeps its head start when it is changed. Sites' scripts from earlier releases call this.
function hook.modify()
    return slurm.SUCCESS
end

return hook
