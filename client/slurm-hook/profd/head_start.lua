-- Gives a short job priority as if it had already waited for a while, through its site factor.
-- client/profctl/queue/length.c does the same for `profctl simulate`.

local duration = require("profd.duration")
local field = require("profd.field")
local log = require("profd.log")
local slurm_conf = require("profd.slurm_conf")

local MINUTE_S, DAY_S = 60, 86400
local DEFAULT_MAX_AGE = "7-0"
local MAX_SITE_FACTOR = 2147483645
-- With fewer, rounding would put jobs of very different lengths on a level.
local FEWEST_POINTS = 10

local head_start = {}

local function obstacle(config, weight, max_age_s)
    local kind, plugin = config.cluster.prioritytype, config.cluster.prioritysitefactorplugin

    if config.problem then
        return config.problem
    elseif kind and not slurm_conf.lists(kind, "multifactor") then
        return "only priority/multifactor has a site factor, and PriorityType is " .. kind
    elseif plugin and plugin ~= "" and not slurm_conf.lists(plugin, "none") then
        return "the site factor belongs to PrioritySiteFactorPlugin=" .. plugin
    elseif weight == 0 or max_age_s == 0 then
        return "waiting earns no priority, so long jobs would starve; set PriorityWeightAge"
    elseif not max_age_s then
        return "cannot read PriorityMaxAge=" .. config.cluster.prioritymaxage
    end
    return nil
end

-- What the whole head start is at this site: `length_s` and its `points` of priority, or else an
-- `obstacle`. Also the `weight` and the `max_age_s` that slurm.conf has.
function head_start.scale(settings)
    local config = slurm_conf.recent(0)
    local weight = tonumber((config.cluster.priorityweightage or ""):match("^%d+$") or 0)
    local max_age_s = duration.of_slurm(config.cluster.prioritymaxage or DEFAULT_MAX_AGE)
    local scale = { weight = weight, max_age_s = max_age_s }

    scale.obstacle = obstacle(config, weight, max_age_s)
    if scale.obstacle then
        return scale
    end

    -- Age stops counting at PriorityMaxAge. A head start near that could never be caught up.
    scale.length_s = math.min(settings.head_start, max_age_s / 2)
    scale.points = math.min(math.floor(weight * scale.length_s / max_age_s), MAX_SITE_FACTOR)
    if scale.points < FEWEST_POINTS and scale.length_s > 0 then
        scale.obstacle = ("the head start is worth under %d points of priority; raise "
            .. "PriorityWeightAge and the other weights"):format(FEWEST_POINTS)
    end
    return scale
end

-- A job that requests no time gets the most that its partitions allow.
local function limit_of(job)
    local longest_s = job.partitions[1] and 0 or math.huge

    for _, partition in ipairs(job.partitions) do
        longest_s = math.max(longest_s, (field.uint32(partition.max_time) or math.huge) * 60)
    end
    return job.requested_s or longest_s
end

local function typical_s(job, prediction)
    return math.min(prediction and prediction.duration_s or math.huge, limit_of(job))
end

local function share_for(length_s)
    local position = math.log(math.max(length_s, MINUTE_S) / MINUTE_S) / math.log(DAY_S / MINUTE_S)
    return math.max(1 - position, 0)
end

-- `prediction` may be nil.
function head_start.give(job_desc, job, prediction, settings)
    local scale = head_start.scale(settings)
    if scale.obstacle then
        return log.error("no job gets a head start: " .. scale.obstacle)
    end

    local points = math.floor(scale.points * share_for(typical_s(job, prediction)) + 0.5)
    -- The site's own script may have set a factor.
    local given = job_desc.site_factor ~= slurm.NO_VAL and job_desc.site_factor or 0
    if points > 0 then
        job_desc.site_factor = math.min(given + points, MAX_SITE_FACTOR)
    end
end

return head_start
