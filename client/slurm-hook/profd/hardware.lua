-- What the nodes of a partition have, by slurm.conf.

local slurm_conf = require("profd.slurm_conf")
local tres = require("profd.tres")

local FIGURES = { "cpus", "cpus_per_core", "gpus", "mib" }
local UNLISTED = {} -- a node that joined by itself

local hardware = {}

local function expand(term, take)
    local before, ranges, after = term:match("^(.-)%[(.-)%](.*)$")
    if not before then
        return take(term)
    end
    for first, last in ranges:gmatch("(%d+)%-?(%d*)") do
        local format = "%s%0" .. #first .. "d%s"
        for number = tonumber(first), tonumber(last) or tonumber(first) do
            expand(format:format(before, number, after), take)
        end
    end
end

local function for_each_host(hostlist, take)
    local parted = hostlist:gsub("%b[]", function(ranges) return (ranges:gsub(",", ";")) end)
    for term in parted:gmatch("[^,]+") do
        expand(term, take)
    end
end

local function node_of(line)
    local function count(key)
        return tonumber(line[key] or "")
    end

    local threads = count("threadspercore") or 1
    local sockets = count("sockets") or (count("boards") or 1) * (count("socketsperboard") or 1)
    local cores = sockets * (count("corespersocket") or 1)
    local cpus = count("cpus") or count("procs") or cores * threads
    return {
        cpus = not line.corespeccount and not line.cpuspeclist and cpus or nil,
        -- A site may count each core as one CPU, whatever its threads.
        cpus_per_core = cpus == cores and 1 or threads,
        gpus = tres.gpus(line.gres) or 0,
        mib = count("realmemory") and count("realmemory") - (count("memspeclimit") or 0),
    }
end

local nodes = {}
for _, line in ipairs(slurm_conf.at_start.nodes) do
    local node = node_of(line)
    for_each_host(line.nodename, function(name) nodes[name] = node end)
end

local function survey(hostlist)
    local kinds, least, most, same = {}, {}, {}, {}

    for_each_host(hostlist, function(name) kinds[nodes[name] or UNLISTED] = true end)
    for _, figure in ipairs(FIGURES) do
        for node in pairs(kinds) do
            if not node[figure] then
                least[figure], most[figure] = nil, nil
                break
            end
            least[figure] = math.min(least[figure] or math.huge, node[figure])
            most[figure] = math.max(most[figure] or 0, node[figure])
        end
        same[figure] = least[figure] == most[figure] and most[figure] or nil
    end
    return { hostlist = hostlist, least = least, most = most, same = same }
end

local surveys = {}

-- Returns `least` and `most` of each figure among the nodes, and `same` where these are equal.
-- A figure that slurm.conf does not give for every node is nil.
function hardware.of(partition)
    local hostlist = partition.nodes or ""

    if not surveys[partition.name] or surveys[partition.name].hostlist ~= hostlist then
        surveys[partition.name] = survey(hostlist)
    end
    return surveys[partition.name]
end

return hardware
