-- The questions that the hook puts to profd about a job.

local daemon = require("profd.daemon")
local naming = require("profd.naming")
local utf8_text = require("profd.utf8_text")

-- Each is a question, and no user's list may use up the time and so start a pause for all.
local MAX_PARTITIONS = 4
local LIMITS = { "limit_s", "limit_bytes" }
local MAX_ACCOUNT_BYTES, MAX_WORK_DIR_BYTES = 255, 4096

local forecast = {}

-- As Slurm's database will keep it, or nil where profd would refuse the whole question for it.
local function as_recorded(text, max_bytes)
    if text and #text > 0 and #text <= max_bytes then
        return utf8_text.mend((text:gsub('"', "`")))
    end
    return nil
end

local function query(conversation, question)
    local answer, refusal = conversation:call("query", question)
    if not answer then
        return nil, refusal
    end

    local notes = {}
    for _, note in ipairs(answer.notes) do
        notes[note] = true
    end
    answer.notes = notes
    return answer
end

local function without_limits(answer)
    for _, limit in ipairs(LIMITS) do
        answer[limit] = nil
    end
    return answer
end

-- Asked without cores or GPUs, profd goes by runs that had any number, and those may have had more.
local function limits_apply(job)
    return not job.is_session and (job.has_whole_nodes or job.cores and job.gpus)
end

-- The answer with the longer bound, and the limits that are enough by both.
local function slower_of(a, b)
    local slower = (b.duration_bound_s or 0) > (a.duration_bound_s or 0) and b or a

    for _, limit in ipairs(LIMITS) do
        slower[limit] = a[limit] and b[limit] and math.max(a[limit], b[limit])
    end
    return slower
end

-- If profd lacks one of the partitions, the answer is for no node in particular. Its limits then
-- stand only if profd lacks them all, and so knows of no nodes that are slower.
local function ask_partitions(ask, partitions)
    local slowest, lacking = nil, 0

    for _, partition in ipairs(#partitions <= MAX_PARTITIONS and partitions or {}) do
        local answer, refusal = ask(partition.name)
        if answer then
            slowest = slowest and slower_of(slowest, answer) or answer
        elseif refusal.code == daemon.NOT_FOUND then
            lacking = lacking + 1
        else
            return nil, refusal
        end
    end
    if slowest and lacking == 0 then
        return slowest
    end

    local answer, refusal = ask(nil)
    return answer and (lacking == #partitions and answer or without_limits(answer)), refusal
end

-- Returns the prediction, or nil and the reason. If the job's name is generic, hash_script() is
-- called once, and what it gives is the prediction's `script_hash`.
function forecast.ask(job, settings, hash_script)
    local question = {
        task = naming.task(settings.template, job),
        user = job.user,
        account = as_recorded(job.account, MAX_ACCOUNT_BYTES),
        work_dir = as_recorded(job.work_dir, MAX_WORK_DIR_BYTES),
        submitted_at = os.time(),
        cores = job.cores,
        gpus = job.gpus,
        node_count = job.node_count,
        mhz = job.mhz,
        requested_s = job.requested_s,
        requested_bytes = job.requested_bytes,
        confidence = settings.confidence,
        phases = false,
    }
    local may_hash = not job.is_session

    return daemon.talk(settings, function(conversation)
        local function ask(partition)
            question.partition = partition
            local answer, refusal = query(conversation, question)
            if answer and answer.notes.generic_name and may_hash then
                may_hash, question.script_hash = false, hash_script()
                if question.script_hash then
                    return query(conversation, question)
                end
            end
            return answer, refusal
        end

        local prediction, refusal = ask_partitions(ask, job.partitions)
        if not prediction then
            return nil, "a question was refused: " .. tostring(refusal.message)
        end
        prediction.script_hash = question.script_hash
        if job.has_unknown_cap then
            prediction.limit_s = nil
        end
        return limits_apply(job) and prediction or without_limits(prediction)
    end)
end

return forecast
