-- The hook's settings, from the file that it shares with `profctl slurm sync`.

local duration = require("profd.duration")
local naming = require("profd.naming")

local DEFAULT_PATH = "/etc/profd/slurm.conf"
local ENOENT = 2
local BYTE_ORDER_MARK = "\239\187\191"

local function number(default, least, most)
    local function parse(text)
        local value = tonumber(text)
        return value and value >= least and value <= most and value or nil
    end
    return { default = default, parse = parse, wanted = ("from %g to %g"):format(least, most) }
end

local function switch(default)
    local function parse(text)
        return ({ yes = true, no = false })[text:lower()]
    end
    return { default = default, parse = parse, wanted = "yes or no" }
end

local KEYS = {
    template = {
        default = "{user}/{rule}",
        parse = function(text) return naming.is_template(text) and text or nil end,
        wanted = "text with {user}, {rule}, {name}, {stem}, {comment}, {account} or {partition}",
    },
    socket = {
        default = "/run/profd/profd.sock",
        parse = function(text) return text:match("^/.*") end,
        wanted = "an absolute path",
    },
    confidence = number(0.95, 0.5, 0.999),
    timeout_ms = number(20, 1, 5000),
    pause_s = number(30, 0, 86400),
    cpus_per_core = number(nil, 1, 8),
    advise = switch(true),
    oversize = number(4, 1.5, 1000),
    act = switch(false),
    head_start = {
        default = 48 * 3600,
        parse = function(text)
            local seconds = duration.of_setting(text)
            return seconds and seconds <= 30 * 86400 and seconds or nil
        end,
        wanted = "a time of up to 30 days, such as 48h",
    },
}

local settings = {}

-- Returns what is wrong with the line, if anything.
local function take_line(values, line)
    local key, text = line:match("^%s*(.-)%s*=%s*(.-)%s*$")

    if not line:find("%S") then
        return nil
    elseif not key then
        return "expected key = value"
    elseif not KEYS[key] then
        return ('there is no setting "%s"'):format(key)
    end
    values[key] = KEYS[key].parse(text)
    return values[key] == nil and ("%s must be %s"):format(key, KEYS[key].wanted) or nil
end

-- Returns the settings, or nil and the reason: a guess could name tasks wrongly, or act unasked.
function settings.read()
    local named = os.getenv("PROFD_SLURM_CONF")
    local path = named ~= "" and named or DEFAULT_PATH
    local values, text = {}, ""

    local file, reason, code = io.open(path)
    if file then
        text, reason = file:read("*a")
        file:close()
        if not text then
            return nil, path .. ": " .. reason
        end
    elseif code ~= ENOENT or path == named then
        return nil, reason
    end

    for key, kind in pairs(KEYS) do
        values[key] = kind.default
    end
    local line_number = 0
    local lines = text:gsub("^" .. BYTE_ORDER_MARK, ""):gsub("\r\n?", "\n") .. "\n"
    for line in lines:gmatch("(.-)\n") do
        line_number = line_number + 1
        local problem = take_line(values, line:match("^[^#]*"))
        if problem then
            return nil, ("%s, line %d: %s"):format(path, line_number, problem)
        end
    end
    return values
end

return settings
