-- Lengths of time as text. Each function gives seconds, or nil.

local UNIT_S = { s = 1, m = 60, min = 60, h = 3600, d = 86400 }

local duration = {}

-- Slurm's forms: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S.
function duration.of_slurm(text)
    local days, clock = text:match("^(%d+)%-(.*)$")
    local parts = {}

    for part in ((clock or text) .. ":"):gmatch("(.-):") do
        if not part:find("^%d+$") or #parts == 3 then
            return nil
        end
        parts[#parts + 1] = tonumber(part)
    end
    if not days and #parts < 3 then
        table.insert(parts, 1, 0)
    end
    return tonumber(days or 0) * 86400 + parts[1] * 3600 + (parts[2] or 0) * 60 + (parts[3] or 0)
end

-- As profctl takes them: 3600, 48h, 1d12h, 2-00:00:00.
function duration.of_setting(text)
    if text:find("^%d+$") then
        return tonumber(text)
    elseif text:find("[:-]") then
        return duration.of_slurm(text)
    end

    local seconds = 0
    local rest, count = text:gsub("(%d+%.?%d*) *([a-z]+) *", function(number, unit)
        seconds = seconds + tonumber(number) * (UNIT_S[unit] or 0)
        return UNIT_S[unit] and ""
    end)
    return rest == "" and count > 0 and seconds or nil
end

return duration
