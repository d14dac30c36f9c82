-- Slurm's configuration. Slurm shows it to no script, and scontrol would wait for the locks that
-- the hook holds, so this reads slurm.conf.
--
-- A reading has `cluster`, the settings of the whole cluster, and `partitions`, those of each by
-- its name. Keys are in lower case. A file that cannot be read gives no settings, and a `problem`.

local MAX_INCLUDE_DEPTH = 8

local slurm_conf = {}

local function settings_in(line, defaults)
    local settings = setmetatable({}, { __index = defaults })
    local key, at = line:match("^%s*([%w_]+)%s*=%s*()")

    while key do
        local value, after = line:match('^"([^"]*)"()', at)
        if not value then
            value, after = line:match("^(%S*)()", at)
        end
        settings[key:lower()] = value
        key, at = line:match("^%s*([%w_]+)%s*=%s*()", after)
    end
    return settings
end

-- A line named DEFAULT holds for the lines of its kind that follow it.
local function take_named(config, kind, line)
    local settings = settings_in(line, config.defaults[kind])

    if settings[kind]:upper() == "DEFAULT" then
        config.defaults[kind] = settings
    elseif kind == "nodename" then
        table.insert(config.nodes, settings)
    else
        config.partitions[settings[kind]] = settings
    end
end

local function take_line(config, line)
    local kind = (line:match("^%s*(%a+)%s*=") or ""):lower()

    if kind == "partitionname" or kind == "nodename" and config.nodes then
        take_named(config, kind, line)
    elseif kind ~= "nodename" then
        for key, value in pairs(settings_in(line)) do
            config.cluster[key] = value
        end
    end
end

local function logical_lines(path, with_nodes)
    local kept = {}

    for line in io.lines(path) do
        if with_nodes or not line:find("^NodeName") then
            kept[#kept + 1] = line:match("^[^#]*")
        end
    end
    return table.concat(kept, "\n"):gsub("\\[ \t\r]*\n", ""):gmatch("[^\n]+")
end

local function take_file(config, path, depth)
    assert(depth <= MAX_INCLUDE_DEPTH, "Include lines nest too deeply")

    for line in logical_lines(path, config.nodes) do
        local included = line:match("^%s*[Ii][Nn][Cc][Ll][Uu][Dd][Ee]%s+(%S+)")
        if included then
            included = included:gsub("%%c", function()
                return (config.cluster.clustername or ""):lower()
            end)
            included = included:find("^/") and included or config.directory .. included
            take_file(config, included, depth + 1)
        else
            take_line(config, line)
        end
    end
end

local function read(with_nodes)
    local function blank()
        return { cluster = {}, partitions = {}, nodes = with_nodes and {}, defaults = {} }
    end

    local config = blank()
    local succeeded, reason = pcall(function()
        -- slurmctld sets this to the file that it has read.
        local path = assert(os.getenv("SLURM_CONF"), "SLURM_CONF is not set")
        config.directory = path:match("^.*/") or ""
        take_file(config, path, 0)
    end)
    if not succeeded then
        config = blank()
        config.problem = "cannot read Slurm's configuration: " .. reason
    end
    config.read_at = os.time()
    return config
end

-- Only this reading has `nodes`, the settings of each NodeName line. A large site has thousands,
-- and slurmctld takes no change of them without loading the hook again.
slurm_conf.at_start = read(true)

local latest = slurm_conf.at_start

function slurm_conf.recent(max_age_s)
    if math.abs(os.time() - latest.read_at) > max_age_s then
        latest = read(false)
    end
    return latest
end

-- Whether a setting that is a list has this text, in any case.
function slurm_conf.lists(setting, text)
    return (setting or ""):lower():find(text, 1, true) ~= nil
end

return slurm_conf
