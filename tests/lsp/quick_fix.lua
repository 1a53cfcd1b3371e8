-- Opens a script with the settings from docs/editors.md, applies the preferred quick fix, and saves.
local settings, script = arg[1], arg[2]
vim.cmd("filetype on")
dofile(settings)
vim.cmd.edit(script)

local function wait_for(what, condition)
  assert(vim.wait(100000, condition, 20), "no " .. what)
end

wait_for("diagnostic", function() return #vim.diagnostic.get(0) > 0 end)
-- Typed above and before the finding, so that Neovim's own positions and increments are used.
vim.api.nvim_buf_set_lines(0, 0, 0, true, { "# é😀\f" })
local marked = vim.diagnostic.get(0)[1].lnum
wait_for("new diagnostic", function() return vim.diagnostic.get(0)[1].lnum > marked end)
local found = vim.diagnostic.get(0)[1]
local line = vim.api.nvim_buf_get_lines(0, found.lnum, found.lnum + 1, true)[1]
io.stdout:write(found.code, " ", line:sub(found.col + 1, found.end_col), "\n")

vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
wait_for("fix", function() return #vim.diagnostic.get(0) == 0 end)
vim.cmd.wall()
