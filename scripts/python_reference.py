"""Write docs/python-reference.md from the docstrings of the Python package.

Usage: python scripts/python_reference.py
It reads the source and imports nothing from it, so the package need not be built.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "crates/python/python/causalrep"
PAGE = ROOT / "docs/python-reference.md"
PUBLIC_MODULES = {"causalrep": "__init__.py", "causalrep.torch": "torch.py"}
# Users get these from a function, so their constructors are not shown.
ONLY_RETURNED = {"Report", "Shortcuts"}
TABLES = {"Parameters": "Parameter", "Attributes": "Attribute"}
WIDTH = 100
INTRODUCTION = """# Python reference

This page lists every public class and function. [The Python page](python.md) is the introduction.
It is generated from the docstrings, so edit those, and then run `python scripts/python_reference.py`."""

Definition = ast.ClassDef | ast.FunctionDef


def assigned(module: ast.Module) -> dict[str, ast.expr]:
    return {ast.unparse(node.targets[0]): node.value for node in module.body if isinstance(node, ast.Assign)}


def docstring(node: Definition | ast.Module) -> Iterator[str]:
    """The paragraphs of a docstring in NumPy's style, as Markdown."""
    text = ast.get_docstring(node)
    if not text:
        raise ValueError(f"{getattr(node, 'name', 'a module')} is public, so give it a docstring")
    summary, *sections = re.split(r"^(\w+)\n-+\n", text, flags=re.MULTILINE)
    yield summary.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        entries = [
            (head, " ".join(description.split()))
            for head, description in re.findall(r"^(\S.*)((?:\n +.*)*)", body, re.MULTILINE)
        ]
        if title in TABLES:
            rows = [f"| {TABLES[title]} | Type | Meaning |", "|---|---|---|"]
            for head, description in entries:
                names, _, kind = head.partition(" : ")
                cells = [", ".join(f"`{name}`" for name in names.split(", ")), kind, description]
                rows.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
            yield "\n".join(rows)
        elif title == "Returns":
            yield from (f"Returns `{kind}`. {description}" for kind, description in entries)
        elif title == "Examples":
            yield f"```pycon\n{body.strip()}\n```"
        else:
            yield body.strip()


class Reference:
    def __init__(self, package: Path) -> None:
        self.modules = {path.name: ast.parse(path.read_bytes()) for path in sorted(package.glob("*.py"))}
        self.definitions: dict[str, Definition] = {}
        # For each function, the constants of its module, which a default may name.
        self.constants: dict[ast.AST, dict[str, ast.expr]] = {}
        for module in self.modules.values():
            self.definitions |= {node.name: node for node in module.body if isinstance(node, Definition)}
            self.constants |= dict.fromkeys(ast.walk(module), assigned(module))
        # An inherited member is described under the first class that has it.
        self.described_under: dict[ast.FunctionDef, str] = {}

    def page(self) -> str:
        parts = [INTRODUCTION]
        for module, file in PUBLIC_MODULES.items():
            names = ast.literal_eval(assigned(self.modules[file])["__all__"])
            names.sort(key=lambda name: name != "CausalRepClassifier")
            parts += [f"## {module}", *docstring(self.modules[file]), ", ".join(map(link, names))]
            for name in names:
                parts += [f"### {name}", *self.described(self.definitions[name])]
        return "\n\n".join(parts) + "\n"

    def described(self, node: Definition) -> Iterator[str]:
        if isinstance(node, ast.FunctionDef):
            yield self.signature(node.name, node)
            yield from docstring(node)
            return
        members = self.members(node)
        constructors = members.pop("__init__", [])
        if constructors and node.name not in ONLY_RETURNED:
            yield self.signature(node.name, constructors[0])
        yield from docstring(node)
        shown = [own for own in constructors if ast.get_docstring(own)][:1]
        shown += [versions[0] for name, versions in members.items() if not name.startswith("_")]
        shared: dict[str, list[str]] = {}
        for member in shown:
            owner = self.described_under.setdefault(member, node.name)
            if owner != node.name:
                shared.setdefault(owner, []).append(f"`{member.name}`")
                continue
            yield f"#### `{node.name}.{member.name}`"
            is_property = any(ast.unparse(own).endswith("property") for own in member.decorator_list)
            if not is_property and member.name != "__init__":
                yield self.signature(member.name, member)
            yield from docstring(member)
        if shared:
            yield f"#### Other members of `{node.name}`"
            for owner, names in shared.items():
                yield f"These are described under {link(owner)}: {', '.join(names)}."

    def members(self, node: ast.ClassDef) -> dict[str, list[ast.FunctionDef]]:
        """Each method or property, then the versions of it that it overrides within the package."""
        members = {own.name: [own] for own in node.body if isinstance(own, ast.FunctionDef)}
        for base in node.bases:
            if isinstance(parent := self.definitions.get(ast.unparse(base)), ast.ClassDef):
                for name, versions in self.members(parent).items():
                    members.setdefault(name, []).extend(versions)
        return members

    def signature(self, name: str, function: ast.FunctionDef) -> str:
        """Without annotations, most of which name private aliases."""

        def parameter(argument: ast.arg, default: ast.expr | None) -> str:
            if default is None:
                return argument.arg
            value = self.constants[function].get(ast.unparse(default), default)
            return f"{argument.arg}={ast.unparse(value)}".replace("'", '"')

        given = function.args
        defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults
        parameters = [own for own in map(parameter, given.args, defaults) if own not in ("self", "cls")]
        if given.vararg or given.kwonlyargs:
            parameters.append(f"*{given.vararg.arg if given.vararg else ''}")
        parameters += map(parameter, given.kwonlyargs, given.kw_defaults)
        if given.kwarg:
            parameters.append(f"**{given.kwarg.arg}")
        line = f"{name}({', '.join(parameters)})"
        if len(line) > WIDTH:
            line = f"{name}(\n" + "".join(f"    {own},\n" for own in parameters) + ")"
        return f"```text\n{line}\n```"


def link(name: str) -> str:
    return f"[`{name}`](#{name.lower()})"


if __name__ == "__main__":
    PAGE.write_text(Reference(PACKAGE).page(), encoding="utf-8", newline="\n")
