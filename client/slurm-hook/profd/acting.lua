-- Gives the time bound to the backfill scheduler as the job's TimeMin. Backfill makes that its
-- limit, so it is set only where the job may still run for all the time that it asked for.

local annotation = require("profd.annotation")
local field = require("profd.field")
local leeway = require("profd.leeway")
local log = require("profd.log")

local PENDING = 0
local MAINTENANCE_BIT, MAGNETIC_BIT = 0, 32
-- When a job will start is not known, so it is taken to be within this time.
local LONGEST_WAIT_S = 7 * 24 * 3600
local DOUBTS = { "few_runs", "extrapolated_cores", "other_gpu_count", "converted_from_gpu",
    "size_missing" }

local acting = {}

local function minutes_for(bound_s)
    return math.max(1, math.ceil(bound_s / 60))
end

local function has_bit(flags, bit)
    return math.floor(flags / 2 ^ bit) % 2 == 1
end

-- A job that seems short could start just before maintenance, or in a reservation that soon ends.
local function reservation_hazard(job_desc, job)
    if job_desc.reservation then
        return "the job would be killed when its reservation ends"
    end
    for name, reservation in pairs(slurm.reservations or {}) do
        local is_near = reservation.end_time > os.time()
            and reservation.start_time < os.time() + LONGEST_WAIT_S + job.own_limit_s
        if is_near and has_bit(reservation.flags, MAINTENANCE_BIT) then
            return ("the job could run into the maintenance %s"):format(name)
        elseif is_near and has_bit(reservation.flags, MAGNETIC_BIT) then
            return ("reservation %s could draw the job in, and kill it at its end"):format(name)
        end
    end
    return nil
end

local function limit_hazard(partition, job)
    local minutes = leeway.over_time_minutes(partition.name)

    if job.own_limit_s > partition.max_time * 60 then
        return ("the request is above the MaxTime of partition %s"):format(partition.name)
    elseif leeway.has_soft_limit() or minutes * 60 >= job.own_limit_s then
        return nil
    end

    local caveat = leeway.caveat(partition.name) or "time_min_as_soft_limit is not set"
    return ("in partition %s a wrong prediction would kill the job: OverTimeLimit is %d min, which "
        .. "is less than the request, and %s"):format(partition.name, minutes, caveat)
end

-- Slurm does not show the option itself to a script.
local function wants_signal(job_desc)
    return job_desc.script:find("--sig", 1, true) or job_desc.environment.SBATCH_SIGNAL
end

local function hazard(job_desc, job)
    for _, partition in ipairs(job.partitions) do
        local reason = limit_hazard(partition, job)
        if reason then
            return reason
        end
    end
    if not leeway.has_soft_limit() and wants_signal(job_desc) then
        return "the job's --signal would come early"
    end
    return reservation_hazard(job_desc, job)
end

local function is_firm(prediction)
    for _, doubt in ipairs(DOUBTS) do
        if prediction.notes[doubt] then
            return false
        end
    end
    return (prediction.basis == "measured" or prediction.basis == "converted")
        and (prediction.limit_s or not prediction.notes.generic_name)
end

local function could_gain(job_desc, job, prediction)
    local is_heterogeneous = job_desc.het_job_offset and job_desc.het_job_offset < slurm.NO_VAL

    return not job.is_session and not is_heterogeneous and not field.uint32(job_desc.time_min)
        and job.own_limit_s and is_firm(prediction) and prediction.partition
        and prediction.duration_bound_s
        and minutes_for(prediction.duration_bound_s) * 60 < job.own_limit_s
end

function acting.shorten(job_desc, job, prediction)
    if not could_gain(job_desc, job, prediction) then
        return
    end

    local reason = hazard(job_desc, job)
    if reason then
        log.info("not acting: " .. reason)
    else
        job_desc.time_min = minutes_for(prediction.duration_bound_s)
    end
end

-- TimeMin was safe for the job as it was submitted, and may not be after a change.
function acting.undo_if_changed(change, job_record)
    local bound_s = annotation.bound_s(job_record.admin_comment)
    local was_shortened = bound_s and job_record.time_min == minutes_for(bound_s)
    local matters = change.partition or change.reservation or change.time_limit ~= slurm.NO_VAL

    if was_shortened and matters and job_record.job_state % 256 == PENDING
        and change.time_min == slurm.NO_VAL then
        change.time_min = 0
    end
end

return acting
