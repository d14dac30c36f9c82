-- The one line for a user whose request is likely too small or far too large. Its figures are
-- profd's limits, spelt as in client/profctl/report/advice.c.

local MIB = 1024 * 1024
local MEMORY_OPTIONS = { node = "--mem", cpu = "--mem-per-cpu", gpu = "--mem-per-gpu" }

local advice = {}

local function time_option(seconds)
    local minutes = math.ceil(seconds / 60)
    local days = minutes >= 1440 and ("%d-"):format(math.floor(minutes / 1440)) or ""
    return ("--time=%s%02d:%02d:00"):format(days, math.floor(minutes / 60) % 24, minutes % 60)
end

local function memory_option(bytes, job)
    local option = job.memory_shares and MEMORY_OPTIONS[job.memory_unit]
    local mib = math.ceil(bytes / MIB / (option and job.memory_shares or 1))

    if mib % 1024 == 0 then
        return ("%s=%.0fG"):format(option or "--mem", mib / 1024)
    end
    return ("%s=%.0fM"):format(option or "--mem", mib)
end

local RESOURCES = {
    {
        name = "time", option = time_option, request = "requested_s", limit = "limit_s",
        warning = "may_time_out", least_waste = 30 * 60,
    },
    {
        name = "memory", option = memory_option, request = "requested_bytes", limit = "limit_bytes",
        warning = "may_run_out_of_memory", least_waste = 1024 * MIB,
    },
}

local function judge(resource, job, prediction, settings)
    local request, limit = job[resource.request], prediction[resource.limit]
    local verdict

    if not request or not limit then
        return nil
    elseif limit > request and prediction.notes[resource.warning] then
        -- One run long ago can hold the limit up, so the bound must pass the request too.
        verdict = "likely too small"
    elseif request >= limit * settings.oversize and request - limit >= resource.least_waste then
        verdict = "far more than it needs"
    end
    return verdict and ("its %s request is %s (try %s)"):format(
        resource.name, verdict, resource.option(limit, job))
end

-- nil if the requests are fair.
function advice.line(job, prediction, settings)
    local remarks = {}
    for _, resource in ipairs(RESOURCES) do
        remarks[#remarks + 1] = judge(resource, job, prediction, settings)
    end

    -- The count is of all runs under the name, whatever their script.
    local basis = prediction.script_hash and "earlier runs of this script"
        or prediction.basis == "similar" and "your earlier jobs of like names"
        or ("%.0f runs of this job"):format(prediction.runs or 0)
    return remarks[1] and ("profd: going by %s, %s"):format(basis, table.concat(remarks, ", and "))
end

return advice
