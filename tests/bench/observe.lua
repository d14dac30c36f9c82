-- The peer of `observe`: keeps the run, and updates what query.lua reads. KEYS are the task and the
-- node; ARGV is the run as JSON.
local run = cjson.decode(ARGV[1])
local old = redis.call('HMGET', KEYS[1], 'runs', 'x', 'xx', 't_mean', 't_dev', 't_xy',
    'm_mean', 'm_dev', 'm_xy')

local runs = (old[1] or 0) + 1
local gain = math.max(0.25, 1 / runs)
local dx = run.size - (old[2] or 0)
local x, xx = run.size - (1 - gain) * dx, (1 - gain) * ((old[3] or 0) + gain * dx * dx)

local function learn(value, mean, deviation, xy)
    local dy = value - (mean or 0)
    mean = value - (1 - gain) * dy
    deviation = (1 - gain) * (deviation or 0) + gain * math.abs(value - mean)
    xy = (1 - gain) * ((xy or 0) + gain * dx * dy)
    local slope = xx > 0 and xy / xx or 0
    return mean, deviation, xy, slope, mean - slope * x
end

local t_mean, t_dev, t_xy, t_slope, t_base = learn(run.duration_s, old[4], old[5], old[6])
local m_mean, m_dev, m_xy, m_slope, m_base = learn(run.peak_memory_bytes, old[7], old[8], old[9])
redis.call('HSET', KEYS[1], 'runs', runs, 'x', x, 'xx', xx,
    'mhz', redis.call('HGET', KEYS[2], 'mhz'), 'busy', run.cpu_s / run.duration_s,
    't_mean', t_mean, 't_dev', t_dev, 't_xy', t_xy, 't_slope', t_slope, 't_base', t_base,
    'm_mean', m_mean, 'm_dev', m_dev, 'm_xy', m_xy, 'm_slope', m_slope, 'm_base', m_base)
return redis.call('RPUSH', 'runs:' .. KEYS[1], ARGV[1])
