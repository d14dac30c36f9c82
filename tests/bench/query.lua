-- The peer of `query`: a padded average and a fit for time and for memory, converted by the clock
-- rates, with the members that profd answers. KEYS are the task and the node; ARGV is the size,
-- and whether to give the phases.
local size = tonumber(ARGV[1])
local task = redis.call('HMGET', KEYS[1], 'runs', 'mhz', 'busy', 't_dev', 't_slope', 't_base',
    'm_dev', 'm_slope', 'm_base')
local node = redis.call('HMGET', KEYS[2], 'mhz', 'cores', 'idle_w', 'peak_w')

local slowdown, busy = task[2] / node[1], tonumber(task[3])
local time = (task[6] + task[5] * size) * slowdown
local time_bound = time + 3 * task[4] * slowdown
local memory = task[9] + task[8] * size
local load = busy / node[2]
local power = node[3] + load * (node[4] - node[3])

local answer = {
    task = KEYS[1], node = KEYS[2], basis = 'converted', runs = tonumber(task[1]),
    confidence = 0.95, cores = 4, node_count = 1,
    duration_s = time, duration_bound_s = time_bound,
    memory_bytes = memory, memory_bound_bytes = memory + 3 * task[7],
    busy_cores = busy, load = load, power_w = power, power_basis = 'declared',
    energy_j = power * time, added_energy_j = (power - node[3]) * time,
}
if ARGV[2] == 'True' then
    answer.phases = {{
        name = 'run', duration_s = time, duration_bound_s = time_bound, threads = cjson.null,
        sent_bytes = cjson.null, received_bytes = cjson.null,
        load = load, power_w = power, energy_j = power * time,
    }}
end
return cjson.encode(answer)
