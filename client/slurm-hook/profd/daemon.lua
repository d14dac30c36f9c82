-- Talks to profd. slurmctld holds its locks meanwhile, so one deadline covers a whole conversation,
-- and after a failure nothing is asked for a while.

local cjson = require("cjson")
local socket = require("socket")
local unix = require("socket.unix")

local MAX_REPLY_BYTES = 65536

local daemon = { NOT_FOUND = -32001 }

local failure -- the latest: `at` and `reason`

-- Passes on a socket call's result.
local function must(result, reason)
    if not result then
        error({ reason = reason })
    end
    return result
end

local Conversation = {}
Conversation.__index = Conversation

-- The connection, with a timeout of what time is left.
function Conversation:in_time()
    -- The clock is the wall's, and may be set back.
    self.left_s = math.min(self.left_s, self.deadline - socket.gettime())
    must(self.left_s > 0, "timeout")
    self.connection:settimeout(self.left_s, "t")
    return self.connection
end

-- receive("*l") would have no limit on length, and ignores its timeout while bytes keep coming.
function Conversation:read_line()
    local line = ""
    repeat
        must(#line < MAX_REPLY_BYTES, "it is not profd")
        line = line .. must(self:in_time():receive(1))
        self.connection:settimeout(0, "t")
        local whole, _, part = self.connection:receive(MAX_REPLY_BYTES)
        line = line .. (whole or part)
    until line:sub(-1) == "\n"
    return line
end

-- Returns the result with its nulls taken out, or nil and profd's refusal.
function Conversation:call(method, params)
    local request = cjson.encode({ jsonrpc = "2.0", id = 1, method = method, params = params })
    must(self:in_time():send(request .. "\n"))

    local is_json, reply = pcall(cjson.decode, self:read_line())
    must(is_json and type(reply) == "table", "it is not profd")
    if type(reply.error) == "table" then
        return nil, reply.error
    end
    must(type(reply.result) == "table", "it is not profd")
    for key, value in pairs(reply.result) do
        if value == cjson.null then
            reply.result[key] = nil
        end
    end
    return reply.result
end

local function converse(conversation, path, talk)
    conversation.connection = must((unix.stream or unix)())
    must(conversation:in_time():connect(path))
    return talk(conversation)
end

function daemon.end_pause()
    failure = nil
end

-- Returns what talk(conversation) does, or nil and the reason.
function daemon.talk(settings, talk)
    local now, timeout_s = socket.gettime(), settings.timeout_ms / 1000
    if failure and now >= failure.at and now < failure.at + settings.pause_s then
        return nil, failure.reason
    end

    local conversation = { deadline = now + timeout_s, left_s = timeout_s }
    setmetatable(conversation, Conversation)
    local succeeded, result, reason = pcall(converse, conversation, settings.socket, talk)
    if conversation.connection then
        conversation.connection:close()
    end
    if succeeded then
        return result, reason
    end

    reason = type(result) == "table" and result.reason or tostring(result)
    if reason == "timeout" then
        reason = ("no answer within %g ms"):format(settings.timeout_ms)
    end
    reason = ("cannot ask %s (%s); jobs %s for %g s"):format(settings.socket, reason,
        settings.act and "go by their requests" or "pass unchanged", settings.pause_s)
    failure = { at = socket.gettime(), reason = reason }
    return nil, reason
end

return daemon
