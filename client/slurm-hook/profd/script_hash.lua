-- Tells apart batch jobs whose name says nothing of their work. Runs are stored with this hash, so
-- a change to it parts jobs from their history.

-- slurmctld holds its locks meanwhile, and this much takes 2 to 4 ms.
local MAX_BYTES = 32 * 1024
local MAX_ARGUMENTS = 1024

-- Lua 5.1 has no bit operations, so these are three polynomial hashes of 32 bits. The moduli are
-- prime, and the factors keep every product below 2^53, where a double is exact.
local MODULUS_A, FACTOR_A = 4294967291, 1000003
local MODULUS_B, FACTOR_B = 4294967279, 786433
local MODULUS_C, FACTOR_C = 4294967231, 524309

local script_hash = {}

local function digest(text)
    local a, b, c = 1, 1, 1

    for i = 1, #text, 2 do
        local high, low = text:byte(i, i + 1)
        local word = high * 256 + (low or 0)
        a = (a * FACTOR_A + word) % MODULUS_A
        b = (b * FACTOR_B + word) % MODULUS_B
        c = (c * FACTOR_C + word) % MODULUS_C
    end
    return ("%08x%08x%08x"):format(a, b, c)
end

-- Of the script, its folder and its arguments. nil if they are too long.
function script_hash.of(job_desc)
    local count = job_desc.argc or 0
    if count > MAX_ARGUMENTS then
        return nil
    end

    -- The first of argv, at 0, is the script's own path.
    local parts, argv = { job_desc.script, job_desc.work_dir or "" }, job_desc.argv
    for i = 1, count - 1 do
        parts[#parts + 1] = argv[i] or ""
    end

    -- No part holds a zero byte, as all are C strings.
    local text = table.concat(parts, "\0") .. "\0."
    return #text <= MAX_BYTES and digest(text) or nil
end

return script_hash
