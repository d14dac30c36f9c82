-- Lines for slurmctld's log. Each is written at most once in a while, however many jobs cause it.

local REPEAT_S = 600

local log = {}

local written, forgotten_at = {}, os.time()

local function write(slurm_log, text)
    if math.abs(os.time() - forgotten_at) >= REPEAT_S then
        written, forgotten_at = {}, os.time()
    end
    if not written[text] then
        written[text] = true
        -- Slurm takes the first argument as a format.
        slurm_log("profd: %s", (text:gsub("%c", " ")))
    end
end

function log.info(text)
    write(slurm.log_info, text)
end

function log.error(text)
    write(slurm.log_error, text)
end

return log
