from support.driver import Driver
from support.model_steps import bash, tool


class Claude(Driver):
    name = "claude"
    prompt_words = "Do you want to proceed"

    def prepare(self, world, folder):
        return [*super().prepare(world, folder), "--allowedTools", "Bash(sh *)"]

    def reading(self, path):
        return tool("Read", file_path=path)

    def running(self, command):
        return bash(f"sh -c '{command}'")


DRIVER = Claude()
