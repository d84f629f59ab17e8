"""Usage: check_links.py PAGE ...

Names each link in these Markdown pages to a local file or heading that is not there."""

import re
import sys
from pathlib import Path


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page: Path, link: str) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def main() -> int:
    broken = [
        f"{page}: broken link to {link}"
        for page in map(Path, sys.argv[1:])
        for link in re.findall(r"\]\(([^):\s]+)\)", prose(page))
        if not leads_somewhere(page, link)
    ]
    sys.stderr.writelines(f"{line}\n" for line in broken)
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
