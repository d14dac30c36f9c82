-- What the hook does with a job.

local acting = require("profd.acting")
local advice = require("profd.advice")
local annotation = require("profd.annotation")
local daemon = require("profd.daemon")
local forecast = require("profd.forecast")
local job_reader = require("profd.job")
local leeway = require("profd.leeway")
local log = require("profd.log")
local script_hash = require("profd.script_hash")
local settings_file = require("profd.settings")

local submission = { revise = acting.undo_if_changed }

function submission.annotate(job_desc, part_list)
    local settings, problem = settings_file.read()
    if not settings then
        return log.error(problem .. "; jobs pass unchanged")
    end

    local job = job_reader.read(job_desc, part_list, settings)
    local prediction, reason = forecast.ask(job, settings, function()
        return script_hash.of(job_desc)
    end)
    if not prediction then
        return log.error(reason)
    end

    local comment = annotation.append(job_desc.admin_comment, prediction, job)
    if comment then
        job_desc.admin_comment = comment
    end
    if settings.act then
        acting.shorten(job_desc, job, prediction)
    end

    local line = settings.advise and advice.line(job, prediction, settings)
    if line then
        slurm.log_user("%s", line)
    end
end

-- profd tells of other users' tasks only to its admins and to the scheduler's user.
local function try_daemon(conversation)
    local status, refusal = conversation:call("status")
    if status then
        refusal = select(2, conversation:call("query", { task = "root/any", user = "root" }))
    end
    return refusal and { "refused", refusal.message } or { "store", status.store_origin }
end

-- The facts for `profctl slurm check`.
function submission.describe(part_list, submit_uid)
    local settings, problem = settings_file.read()
    if not settings then
        return { { "problem", problem } }
    end

    if submit_uid == 0 then
        daemon.end_pause()
    end
    local link, reason = daemon.talk(settings, try_daemon)
    local facts = {
        link or { "unreachable", reason },
        { "template", settings.template },
        { "timeout_ms", settings.timeout_ms },
        { "pause_s", settings.pause_s },
        { "act", settings.act },
        { "soft_limit", leeway.has_soft_limit() },
    }
    for name in pairs(part_list) do
        facts[#facts + 1] = { "over_time." .. name, leeway.over_time_minutes(name) }
        local caveat = leeway.caveat(name)
        facts[#facts + 1] = caveat and { "caveat." .. name, caveat }
    end
    return facts
end

return submission
