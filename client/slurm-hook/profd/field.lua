-- Numbers in Slurm's records, where an unset one is the largest but one of its type.

local UNSET_16, UNSET_32 = 65534, 4294967294 -- one more is Slurm's "unlimited"

local field = {}

local function below(unset, value)
    return value and value > 0 and value < unset and value or nil
end

-- These give nil for what is unset, unlimited or 0.
function field.uint16(value)
    return below(UNSET_16, value)
end

function field.uint32(value)
    return below(UNSET_32, value)
end

return field
