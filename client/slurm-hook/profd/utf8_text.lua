-- Users' bytes as UTF-8, which is all that profd takes.

-- Well-formed UTF-8 beyond ASCII, from table 3-7 of the Unicode standard.
local CHARACTERS = {
    "^[\194-\223][\128-\191]",
    "^\224[\160-\191][\128-\191]",
    "^[\225-\236\238\239][\128-\191][\128-\191]",
    "^\237[\128-\159][\128-\191]",
    "^\240[\144-\191][\128-\191][\128-\191]",
    "^[\241-\243][\128-\191][\128-\191][\128-\191]",
    "^\244[\128-\143][\128-\191][\128-\191]",
}

local utf8_text = {}

-- `bytes` is one byte beyond ASCII and the continuation bytes after it.
local function mend_character(bytes)
    local character = ""
    for _, pattern in ipairs(CHARACTERS) do
        character = bytes:match(pattern) or character
    end
    return character .. ("?"):rep(#bytes - #character)
end

-- Each byte that is not part of a character becomes a question mark.
function utf8_text.mend(bytes)
    return (bytes:gsub("[\128-\255][\128-\191]*", mend_character))
end

return utf8_text
