-- What the hook does with a job.

local advice = require("profd.advice")
local annotation = require("profd.annotation")
local daemon = require("profd.daemon")
local forecast = require("profd.forecast")
local head_start = require("profd.head_start")
local job_reader = require("profd.job")
local log = require("profd.log")
local script_hash = require("profd.script_hash")
local settings_file = require("profd.settings")

local submission = {}

function submission.annotate(job_desc, part_list)
    local settings, problem = settings_file.read()
    if not settings then
        return log.error(problem .. "; jobs pass unchanged")
    end

    local job = job_reader.read(job_desc, part_list, settings)
    local prediction, reason = forecast.ask(job, settings, function()
        return script_hash.of(job_desc)
    end)
    if settings.act then
        head_start.give(job_desc, job, prediction, settings)
    end
    if not prediction then
        return log.error(reason)
    end

    local comment = annotation.append(job_desc.admin_comment, prediction, job)
    if comment then
        job_desc.admin_comment = comment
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
function submission.describe(submit_uid)
    local settings, problem = settings_file.read()
    if not settings then
        return { { "problem", problem } }
    end

    if submit_uid == 0 then
        daemon.end_pause()
    end
    local link, reason = daemon.talk(settings, try_daemon)
    local scale = head_start.scale(settings)
    local facts = {
        link or { "unreachable", reason },
        { "template", settings.template },
        { "timeout_ms", settings.timeout_ms },
        { "pause_s", settings.pause_s },
        { "act", settings.act },
        { "wanted_head_start_s", settings.head_start },
    }
    if scale.obstacle then
        table.insert(facts, { "obstacle", scale.obstacle })
    else
        table.insert(facts, { "weight_age", scale.weight })
        table.insert(facts, { "max_age_s", scale.max_age_s })
        table.insert(facts, { "head_start_s", scale.length_s })
        table.insert(facts, { "points", scale.points })
    end
    return facts
end

return submission
