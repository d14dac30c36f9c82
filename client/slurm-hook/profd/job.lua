-- What a submission asks for, in profd's units. What it leaves open is nil.

local allocation = require("profd.allocation")
local field = require("profd.field")

-- --cpu-freq is in kHz, or one of Slurm's codes for its keywords.
local KEYWORD_FLAG = 0x80000000
local FREQUENCY_LOW, FREQUENCY_MEDIUM = KEYWORD_FLAG + 1, KEYWORD_FLAG + 2
-- As in client/profctl/import/sacct-entry.c.
local LEAST_MHZ, MOST_MHZ = 200, 10000

local job = {}

-- Slurm's records of those that the job may run in, with its first choice first.
local function partitions_of(job_desc, part_list)
    local chosen, seen = {}, {}

    for name in (job_desc.partition or ""):gmatch("[^,]+") do
        if not seen[name] then
            chosen[#chosen + 1] = part_list[name]
            seen[name] = true
        end
    end
    if next(seen) == nil then
        for _, partition in pairs(part_list) do
            if partition.flag_default == 1 then
                chosen[1] = partition
            end
        end
    end
    return chosen
end

-- The figures that hold in all of the partitions.
local function common_allocation(job_desc, partitions, settings)
    local common = allocation.of(job_desc, partitions[1] or { name = "" }, settings)

    for i = 2, #partitions do
        local other = allocation.of(job_desc, partitions[i], settings)
        for key, value in pairs(common) do
            common[key] = other[key] == value and value or nil
        end
    end
    return common
end

-- A session lasts as long as its user stays. Slurm does not show `srun --pty` to a script, so every
-- job without a batch script counts as one. Open OnDemand's have a script, and a site may rename
-- them, but they run in a folder of its own.
local function is_session(job_desc)
    return not job_desc.script or (job_desc.name or ""):find("sys[/-]dashboard[/-]") ~= nil
        or (job_desc.work_dir or ""):find("/batch_connect/", 1, true) ~= nil
end

-- A single frequency and the top of a range both arrive as the maximum.
local function mhz_of(job_desc)
    local mhz = math.floor((job_desc.cpu_freq_max or 0) / 1000 + 0.5)
    return mhz >= LEAST_MHZ and mhz <= MOST_MHZ and mhz or nil
end

function job.read(job_desc, part_list, settings)
    local partitions = partitions_of(job_desc, part_list)
    local account = job_desc.account or job_desc.default_account
    local result = common_allocation(job_desc, partitions, settings)

    result.user = job_desc.user_name
    result.name = job_desc.name
    result.comment = job_desc.comment
    result.account = account and account:lower() -- as Slurm stores it
    result.work_dir = job_desc.work_dir
    result.partition = partitions[1] and partitions[1].name
    result.partitions = partitions
    result.own_limit_s = field.uint32(job_desc.time_limit) and job_desc.time_limit * 60
    result.mhz = mhz_of(job_desc)
    result.has_unknown_cap = job_desc.cpu_freq_max == FREQUENCY_LOW
        or job_desc.cpu_freq_max == FREQUENCY_MEDIUM
    result.is_session = is_session(job_desc)
    return result
end

return job
