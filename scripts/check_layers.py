"""Usage: check_layers.py SOURCE ...

Fails if a source includes a header from a layer that its own may not depend on."""

import re
import sys
from pathlib import Path

# From the top. Each may include itself and those after it.
LAYERS = ["daemon", "api", "core", "storage", "kernels", "common"]
ALLOWED_DIRECTORIES = {
    **{layer: set(LAYERS[index:]) for index, layer in enumerate(LAYERS)},
    "cli": {"cli", "common"},
    "web": {"web", "common"},
    "bench": {"bench"},
}
ALLOWED_DIRECTORIES["api"].add("web")
ALLOWED_DIRECTORIES["core"].add("suites")


def find_violations(path: Path) -> list[str]:
    layer = path.parts[0]
    if layer == "tests":
        return []
    return [
        f"{path}:{number}: {layer}/ may not include {match[1]}"
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if (match := re.match(r'\s*#\s*include\s*"([^"]+)"', line))
        and match[1].split("/")[0] not in ALLOWED_DIRECTORIES[layer]
    ]


if __name__ == "__main__":
    violations = [each for name in sys.argv[1:] for each in find_violations(Path(name))]
    sys.exit("\n".join(violations) or None)
