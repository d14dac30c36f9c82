-- Slurm's lists of resources.

local tres = {}

-- The GPUs in a list, or nil. Releases spell them gpu:2, gres:gpu:a100:2 or gres/gpu=2, and no
-- count means one. In the lists of --cpus-per-gpu and --mem-per-gpu, the figure is that for a GPU.
function tres.gpus(list)
    local total = 0
    for item in (list or ""):gmatch("[^,]+") do
        local rest = item:gsub("^gres[:/]", ""):match("^gpu(.*)")
        if rest and (rest == "" or rest:find("^[:=]")) then
            total = total + (tonumber(rest:match("[:=](%d+)$") or 1))
        end
    end
    return total > 0 and total or nil
end

return tres
