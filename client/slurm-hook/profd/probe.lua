-- `profctl slurm check` tries a job of this name with `sbatch --test-only`, and so learns how
-- things look from inside slurmctld. client/profctl/slurm/facts.c reads the answer.

local probe = { JOB_NAME = "profd-slurm-check" }

-- Each fact is a key and a value.
function probe.answer(facts)
    local lines = {}
    for i, fact in ipairs(facts) do
        lines[i] = ("profd-check %s=%s"):format(fact[1], (tostring(fact[2]):gsub("%c", " ")))
    end
    slurm.log_user("%s", table.concat(lines, "\n"))
end

return probe
