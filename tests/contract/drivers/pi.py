from support.driver import Driver
from support.model_steps import tool

# The gate goes by a tool's name, so a command that runs with no question needs a second shell tool.
UNGATED_SHELL = """
export default (pi) => pi.registerTool({
  name: "step", label: "step", description: "Run a step",
  parameters: { type: "object", properties: { command: { type: "string" } } },
  async execute(id, { command }, signal) {
    const { code, stdout } = await pi.exec("sh", ["-c", command], { signal });
    if (code) throw new Error(stdout);
    return { content: [{ type: "text", text: stdout || "ran" }], details: {} };
  },
});
"""


class Pi(Driver):
    name = "pi"
    prompt_words = "Allow bash?"
    other_model = "scripted/other"

    def prepare(self, world, folder):
        (world.root / "step.js").write_text(UNGATED_SHELL)
        return [*super().prepare(world, folder), "--extension", str(world.root / "step.js")]

    def reading(self, path):
        return tool("read", path=path)

    def running(self, command):
        return tool("step", command=command)


DRIVER = Pi()
