-- A user's session on the manual's example. It prints what it saw, as JSON.
local seen = {}

local function wait_for(what, condition)
  assert(vim.wait(30000, condition, 20), "waited in vain for " .. what)
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "tx", false)
end

local function diagnostics(buffer, count)
  wait_for(count .. " diagnostics", function() return #vim.diagnostic.get(buffer) == count end)
  return vim.tbl_map(function(d) return { d.lnum + 1, d.col, d.message } end, vim.diagnostic.get(buffer))
end

vim.cmd.edit("jobs/prod.yaml")
local config = vim.api.nvim_get_current_buf()
seen.diagnostics = diagnostics(config, 2)

press("2GK")
wait_for("the hover", function() return #vim.api.nvim_list_wins() == 2 end)
local popup = vim.api.nvim_list_wins()[2]
seen.hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(popup), 0, -1, true)
vim.api.nvim_win_close(popup, true)

vim.ui.select = function(items, _, choose) choose(items[1]) end
press("3Ggra")
diagnostics(config, 1)
seen.fixed = vim.fn.getline(3)

-- The menu opens once the answer is there, so keys are pressed in insert mode until then.
local timer = assert(vim.uv.new_timer())
timer:start(20, 20, vim.schedule_wrap(function()
  if vim.fn.pumvisible() == 1 then
    timer:stop()
    seen.menu = vim.tbl_map(function(item) return item.word end, vim.fn.complete_info().items)
    vim.api.nvim_input("<C-y><Esc>")
  end
end))
vim.api.nvim_feedkeys(vim.keycode("3G$ciw<C-x><C-o>"), "tx!", false)
seen.completed = vim.fn.getline(3)

vim.cmd.write()
press("2G0<C-]>")
seen.definition = { vim.fn.expand("%:t"), vim.fn.expand("<cword>") }
wait_for("the schema's buffer", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
vim.cmd("s/max: 50/max: 90/ | write")
seen.after_saving_the_schema = diagnostics(config, 0)

vim.fn.writefile({ "# proto-message: acme.Job", "# 😀", "/* 😀 */" }, "other.txtpb")
vim.cmd.edit("other.txtpb")
diagnostics(0, 1)
vim.fn.setline(3, "replicas: '😀' use_gup: true")
seen.text_format = diagnostics(0, 2)

io.stdout:write(vim.json.encode(seen))
vim.cmd("qall!")
