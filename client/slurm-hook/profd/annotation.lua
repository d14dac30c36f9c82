-- The word in a job's admin_comment, which `profctl slurm sync` reads back.

local naming = require("profd.naming")

local annotation = {}

local function add_whole(items, key, value)
    if value then
        items[#items + 1] = ("%s=%.0f"):format(key, math.ceil(value))
    end
end

local function items_for(prediction, job)
    local items = {}

    add_whole(items, "time", prediction.duration_s)
    if prediction.basis == "similar" then
        -- Other tasks' runs are no ground for a bound that a site's scripts might rely on.
        items[#items + 1] = "guess=1"
    elseif prediction.basis ~= "none" then
        add_whole(items, "bound", prediction.duration_bound_s)
        add_whole(items, "mem", prediction.memory_bound_bytes)
        items[#items + 1] = ("conf=%g"):format(prediction.confidence)
    end
    add_whole(items, "limit", prediction.limit_s)
    add_whole(items, "mem_limit", prediction.limit_bytes)
    add_whole(items, "req", items[1] and job.own_limit_s)
    -- By default Slurm's accounting leaves GPUs out.
    add_whole(items, "gpus", job.gpus ~= 0 and job.gpus)
    items[#items + 1] = prediction.script_hash and "script=" .. prediction.script_hash
    -- By default it leaves comments out too, and sync would not know the task.
    local rule = naming.snakemake_rule(job)
    items[#items + 1] = rule and "rule=" .. rule
    return items
end

-- The comment with the word at its end, in place of any earlier one. nil if nothing is known.
function annotation.append(comment, prediction, job)
    local items = items_for(prediction, job)
    if not items[1] then
        return nil
    end

    local others = (" " .. (comment or "")):gsub(" profd:%S*", ""):sub(2)
    return (others ~= "" and others .. " " or "") .. "profd:" .. table.concat(items, ",")
end

return annotation
