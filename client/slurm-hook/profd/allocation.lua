-- What Slurm will allocate to a job in a partition, and so what sacct will record. The hook runs
-- before Slurm applies its defaults and rounds up, so this does both. A figure that depends on the
-- nodes that the job gets, or on Slurm's release, is nil.

local field = require("profd.field")
local hardware = require("profd.hardware")
local slurm_conf = require("profd.slurm_conf")
local tres = require("profd.tres")

local MIB = 1024 * 1024
local EXCLUSIVE = 0
-- Defaults seldom change, and each reading of slurm.conf holds up the controller.
local CONFIG_AGE_S = 600

local uint16, uint32 = field.uint16, field.uint32

local allocation = {}

local function round_up(value, step)
    return math.ceil(value / step) * step
end

-- The partition's rules, which are the cluster's where it has none of its own.
local function rules_of(partition, settings)
    local config = slurm_conf.recent(CONFIG_AGE_S)
    local cluster, own = config.cluster, config.partitions[partition.name] or {}
    local selection = own.selecttypeparameters or cluster.selecttypeparameters
    local nodes = hardware.of(partition)
    -- Under CR_CPU, a job is charged only the threads that it asks for.
    local cpus_per_core = settings.cpus_per_core or slurm_conf.lists(selection, "cr_cpu") and 1

    local function number(key)
        return uint32(tonumber(own[key] or cluster[key] or ""))
    end

    -- Slurm keeps one figure, which is either for a CPU or for a node.
    local function per_cpu_or_node(kind)
        local per_cpu = uint32(partition[kind .. "_mem_per_cpu"])
        local per_node = uint32(partition[kind .. "_mem_per_node"])
        if per_cpu or per_node then
            return per_cpu, per_node
        end
        return uint32(tonumber(cluster[kind .. "mempercpu"] or "")),
            uint32(tonumber(cluster[kind .. "mempernode"] or ""))
    end

    local rules = {
        nodes = nodes,
        cpus_per_core = cpus_per_core or nodes.most.cpus_per_core or 1,
        cores_differ = not cpus_per_core and nodes.least.cpus_per_core ~= nodes.most.cpus_per_core,
        counts_memory = not selection or slurm_conf.lists(selection, "memory"),
        gives_whole_nodes = partition.max_share == EXCLUSIVE
            or slurm_conf.lists(cluster.selecttype, "linear"),
        gives_sockets = slurm_conf.lists(selection, "cr_socket"),
        one_task_per_core = slurm_conf.lists(cluster.selecttypeparameters, "one_task_per_core"),
        cpus_per_gpu = number("defcpupergpu"),
        mib_per_gpu = number("defmempergpu"),
        max_mib_per_cpu = per_cpu_or_node("max"),
    }
    rules.mib_per_cpu, rules.mib_per_node = per_cpu_or_node("def")
    return rules
end

-- The fewest nodes that can hold the job, and whether it is sure to get no more.
local function count_nodes(job_desc, partition, rules)
    local tasks, tasks_per_node = uint32(job_desc.num_tasks), uint16(job_desc.ntasks_per_node)
    local gpus, nodes = tres.gpus(job_desc.tres_per_job), rules.nodes
    local most = math.min(uint32(job_desc.max_nodes) or math.huge, tasks or math.huge,
        uint32(partition.max_nodes) or math.huge, uint32(partition.total_nodes) or math.huge)
    local node_cpus = nodes.most.cpus
        or uint32(partition.total_cpus) and partition.total_cpus / partition.total_nodes

    local function to_hold(amount, on_a_node)
        return amount and uint32(on_a_node) and math.min(most, math.ceil(amount / on_a_node)) or 1
    end

    local fewest = math.max(uint32(job_desc.min_nodes) or 1, uint32(partition.min_nodes) or 1,
        to_hold(tasks, tasks_per_node), to_hold(tasks and job_desc.min_cpus, node_cpus),
        to_hold(gpus, nodes.most.gpus))
    local may_spread = uint32(job_desc.max_nodes) or tasks and not tasks_per_node
        or gpus and gpus > fewest * math.max(1, nodes.least.gpus or 1)
    return fewest, fewest >= most or not may_spread
end

local function count_gpus(job_desc, shape)
    local per_node, per_task = tres.gpus(job_desc.tres_per_node), tres.gpus(job_desc.tres_per_task)
    local tasks_per_gpu = uint16(job_desc.ntasks_per_tres)

    return tres.gpus(job_desc.tres_per_job)
        or per_node and per_node * shape.nodes
        or per_task and per_task * shape.tasks
        or tasks_per_gpu and math.ceil(shape.tasks / tasks_per_gpu)
end

-- The CPUs that the job asks for.
local function count_cpus(job_desc, rules, shape)
    local tasks, per_task = uint32(job_desc.num_tasks), uint16(job_desc.cpus_per_task)
    local per_gpu = tres.gpus(job_desc.cpus_per_tres) or not per_task and rules.cpus_per_gpu
    local cpus = math.max(uint32(job_desc.min_cpus) or 1, shape.nodes)

    -- sbatch counts no CPUs for tasks that follow from GPUs.
    if not tasks or shape.gpus then
        cpus = math.max(cpus, shape.tasks * (per_task or 1))
    end
    if shape.gpus and per_gpu then
        cpus = math.max(cpus, shape.gpus * per_gpu)
    end

    local least = shape.nodes * math.max(uint16(job_desc.pn_min_cpus) or 1,
        (uint16(job_desc.ntasks_per_node) or 1) * (per_task or 1))
    if least > cpus then
        -- Releases differ on whether a minimum for each node adds CPUs that no task uses.
        return not tasks and not per_task and least or nil
    end
    return cpus
end

-- Returns the MiB, and what they are for: a "node", a "cpu" or a "gpu". 0 is all that a node has.
local function memory_request(job_desc, rules, shape)
    if tres.gpus(job_desc.mem_per_tres) then
        return tres.gpus(job_desc.mem_per_tres), "gpu"
    elseif job_desc.min_mem_per_cpu then
        return job_desc.min_mem_per_cpu, "cpu"
    elseif job_desc.min_mem_per_node then
        return job_desc.min_mem_per_node, "node"
    elseif shape.gpus and rules.mib_per_gpu then
        return rules.mib_per_gpu, "gpu"
    elseif rules.mib_per_cpu then
        return rules.mib_per_cpu, "cpu"
    end
    return rules.mib_per_node, "node"
end

-- Slurm adds CPUs to a job that asks for more memory than MaxMemPerCPU allows.
local function add_cpus_for_memory(job_desc, rules, shape)
    local most = rules.max_mib_per_cpu
    if not most or not shape.cpus or not shape.mib then
        return
    end

    if shape.memory_unit == "cpu" and shape.mib > most then
        shape.cpu_factor = math.ceil(shape.mib / most)
        shape.cpus = shape.cpus * shape.cpu_factor
        shape.mib = math.ceil(shape.mib / shape.cpu_factor)
    elseif shape.memory_unit == "node" and shape.mib * shape.nodes > most * shape.cpus then
        local is_plain = shape.tasks == shape.nodes and not uint16(job_desc.cpus_per_task)
        shape.cpus = is_plain and shape.nodes * math.ceil(shape.mib / most) or nil
    end
end

-- Slurm gives out whole cores. Returns their CPUs, and those of them that count for memory.
local function whole_cores(job_desc, rules, shape)
    local threads, cpus = rules.cpus_per_core, shape.cpus
    local used_threads = math.min(threads, uint16(job_desc.threads_per_core) or threads)
    local has_own_cores = rules.one_task_per_core or uint16(job_desc.ntasks_per_core) == 1
    local parts = has_own_cores and shape.tasks or shape.nodes

    if not cpus or rules.gives_sockets then
        return nil
    end

    local used = parts * round_up(cpus / parts, used_threads)
    local all = used / used_threads * threads
    if threads == 1 or all == cpus then
        return cpus, cpus
    elseif rules.cores_differ or cpus % parts ~= 0 then
        return nil
    end
    return all, used
end

local function times(a, b)
    return a and b and a * b
end

-- Returns `cores`, `gpus`, `node_count`, `requested_s` and `requested_bytes`, as profd means them.
-- The job's memory option is for one `memory_unit`, of which a node has `memory_shares`.
function allocation.of(job_desc, partition, settings)
    local rules = rules_of(partition, settings)
    local nodes, is_fixed = count_nodes(job_desc, partition, rules)
    local shape = { nodes = nodes, cpu_factor = 1 }

    shape.tasks = uint32(job_desc.num_tasks) or nodes * (uint16(job_desc.ntasks_per_node) or 1)
    shape.gpus = count_gpus(job_desc, shape)
    shape.mib, shape.memory_unit = memory_request(job_desc, rules, shape)
    -- With no count of tasks, each further node brings further CPUs.
    if is_fixed or uint32(job_desc.num_tasks) then
        shape.cpus = count_cpus(job_desc, rules, shape)
    end
    add_cpus_for_memory(job_desc, rules, shape)

    local cores, memory_cpus = whole_cores(job_desc, rules, shape)
    local gpus = shape.gpus or not tres.gpus(job_desc.tres_per_socket) and 0 or nil
    local has_whole_nodes = rules.gives_whole_nodes or job_desc.shared == EXCLUSIVE
    if has_whole_nodes then
        cores, gpus = times(nodes, rules.nodes.same.cpus), times(nodes, rules.nodes.same.gpus)
        memory_cpus = cores
    end

    local units = ({ node = nodes, cpu = memory_cpus, gpu = uint32(gpus) })[shape.memory_unit]
    local shares = (is_fixed or shape.memory_unit == "node") and units and units / nodes or nil
    local mib = shape.mib == 0 and rules.counts_memory and rules.nodes.same.mib
        or times(uint32(shape.mib), shares)
    return {
        cores = cores,
        gpus = gpus,
        has_whole_nodes = has_whole_nodes,
        -- Told nothing, profd would fit all the cores into one node.
        node_count = (is_fixed or nodes > 1) and nodes or nil,
        requested_s = times(uint32(job_desc.time_limit) or job_desc.time_limit == slurm.NO_VAL
            and uint32(partition.default_time) or nil, 60),
        requested_bytes = mib and math.floor(mib * MIB + 0.5),
        memory_unit = shape.memory_unit,
        memory_shares = shares and shares / shape.cpu_factor,
    }
end

return allocation
