-- Does what a user would: moves to each finding, asks for code actions, picks
-- the safe fix, and saves once no finding is left.
local version_checked
local publish = vim.lsp.handlers["textDocument/publishDiagnostics"]
vim.lsp.handlers["textDocument/publishDiagnostics"] = function(failure, result, ...)
  publish(failure, result, ...)
  version_checked = result.version
end

vim.ui.select = function(items, options, choose)
  for _, item in ipairs(items) do
    local title = options.format_item(item)
    local action = item.action or item[2]
    if action.diagnostics and not vim.startswith(title, "Suggested: ") then
      io.write("took: ", title, "\n")
      return choose(item)
    end
  end
end

local function wait_for(what, condition)
  assert(vim.wait(300000, condition, 50), "no " .. what)
end

local function take_quick_fixes()
  while true do
    wait_for("diagnostics", function()
      return version_checked and version_checked == vim.lsp.util.buf_versions[vim.fn.bufnr()]
    end)
    local finding = vim.tbl_filter(function(diagnostic)
      return vim.startswith(diagnostic.code or "", "tensor-")
    end, vim.diagnostic.get(0))[1]
    if not finding then
      return vim.cmd("write")
    end
    local before = vim.b.changedtick
    vim.api.nvim_win_set_cursor(0, { finding.lnum + 1, finding.col })
    vim.lsp.buf.code_action()
    wait_for("edit", function()
      return vim.b.changedtick ~= before
    end)
  end
end

local succeeded, failure = pcall(take_quick_fixes)
io.write(failure or "", "\n")
vim.cmd(succeeded and "quitall" or "cquit")
