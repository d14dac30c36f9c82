-- A job's task name, by the rules in profd-slurm.conf(5). The importer must give the same one.
-- Classes such as %a follow the locale, so letters are spelt out.

local utf8_text = require("profd.utf8_text")

local MAX_FIELD_BYTES = 200
local MAX_NAME_BYTES = 255
local PLACEHOLDER = "{([a-z]+)}"
local SEPARATORS = "[-_.:# ]*"
local UUID = ("%x"):rep(8) .. ("%-" .. ("%x"):rep(4)):rep(3) .. "%-" .. ("%x"):rep(12)

local naming = {}

local function tidy(text, if_empty)
    text = (text or ""):sub(1, MAX_FIELD_BYTES):gsub('"', "`"):gsub("[\1-\32\127]+", " ")
    text = text:gsub("^ ", ""):gsub(" $", "")
    return text ~= "" and text or if_empty
end

local function name_of(job)
    return tidy(job.name, "allocation")
end

local function stem_of(job)
    local name = name_of(job):gsub(SEPARATORS .. UUID, "")
    local stem = name:gsub(SEPARATORS .. "[0-9]+()", function(after)
        return not name:find("^[A-Za-z]", after) and ""
    end)
    stem = stem:gsub("^" .. SEPARATORS, "")
    return stem ~= "" and stem or "-"
end

local function before(mark, text)
    return text:sub(1, (text:find(mark, 1, true) or 0) - 1)
end

-- Snakemake names a job with a UUID, and has the rule in the comment. nil for any other job.
function naming.snakemake_rule(job)
    local comment = tidy(job.comment, "")
    return comment:find("^rule_") and name_of(job):find(UUID)
        and before("_wildcards_", comment):match("^[A-Za-z0-9_.-]+$")
end

local function rule_of(job)
    local name = name_of(job)
    return naming.snakemake_rule(job) or name:find("^nf%-") and before("_(", name) or name
end

local FIELDS = {
    rule = rule_of,
    name = name_of,
    stem = stem_of,
    comment = function(job) return tidy(job.comment, name_of(job)) end,
    user = function(job) return tidy(job.user, "-") end,
    account = function(job) return tidy(job.account, "-") end,
    partition = function(job) return tidy(job.partition, "-") end,
}

function naming.is_template(template)
    local rest = template:gsub(PLACEHOLDER, function(field) return FIELDS[field] and "" end)
    return template ~= "" and not rest:find("{", 1, true)
end

function naming.task(template, job)
    local name = template:gsub(PLACEHOLDER, function(field) return FIELDS[field](job) end)
    return utf8_text.mend(name:sub(1, MAX_NAME_BYTES))
end

return naming
