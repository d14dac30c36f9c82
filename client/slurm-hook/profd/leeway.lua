-- How long Slurm lets a job run past its TimeMin. An edit of slurm.conf may not be in force yet, so
-- leeway counts only if it was there at the start and still is.

local slurm_conf = require("profd.slurm_conf")

local SOFT_LIMIT = "time_min_as_soft_limit"

local leeway = {}

local at_start = slurm_conf.at_start
local knows_soft_limit

local function read_file(path)
    local file = io.open(path, "rb")
    local text = file and file:read("*a")
    if file then
        file:close()
    end
    return text or ""
end

-- Releases before 23.11 accept the option and ignore it, and no script is told the release. But a
-- backfill plugin that knows the option holds its name. It is loaded after the hook.
local function scheduler_knows_soft_limit()
    if knows_soft_limit == nil then
        local plugin = read_file("/proc/self/maps"):match(" (/[^\n]*/sched_backfill%.so)\n")
        knows_soft_limit = plugin and read_file(plugin):find(SOFT_LIMIT, 1, true) ~= nil
    end
    return knows_soft_limit or false
end

local function wants_soft_limit(config)
    return slurm_conf.lists(config.cluster.schedulerparameters, SOFT_LIMIT)
end

-- A partition that the file lacks was made with scontrol, and may have any limit.
local function minutes_of(config, name)
    local partition = config.partitions[name]
    local text = partition and (partition.overtimelimit or config.cluster.overtimelimit) or "0"

    if text:upper() == "UNLIMITED" or text:upper() == "INFINITE" then
        return math.huge
    end
    return tonumber(text:match("^%d+$") or 0)
end

function leeway.has_soft_limit()
    return wants_soft_limit(at_start) and wants_soft_limit(slurm_conf.recent(0))
        and scheduler_knows_soft_limit()
end

function leeway.over_time_minutes(partition)
    return math.min(minutes_of(at_start, partition), minutes_of(slurm_conf.recent(0), partition))
end

-- Why there is less leeway than a look at slurm.conf suggests, if so.
function leeway.caveat(partition)
    local latest = slurm_conf.recent(0)
    local has_soft_limit = wants_soft_limit(latest) and scheduler_knows_soft_limit()

    if latest.problem or at_start.problem then
        return latest.problem or at_start.problem
    elseif has_soft_limit and not wants_soft_limit(at_start)
        or minutes_of(latest, partition) > minutes_of(at_start, partition) then
        return "slurm.conf has changed since the hook was loaded, so restart slurmctld"
    elseif wants_soft_limit(latest) and not has_soft_limit then
        return "this Slurm ignores " .. SOFT_LIMIT
    end
    return nil
end

return leeway
