"""Hash the code that a job runs, because Snakemake does not look inside imports."""

import ast
import hashlib
import site
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path

import desip
from desip.files import file_digest

_PACKAGE = Path(desip.__file__).parent
_INSTALLED = [Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())]
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml"}  # Spares a scan of all packages.
_DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def _source(module: str) -> Path | None:
    """The file of a module, found without running any of it."""
    folders, origin = [str(_PACKAGE.parent)] if module.split(".")[0] == "desip" else sys.path, None
    for part in module.split("."):
        if (spec := PathFinder.find_spec(part, folders)) is None:
            return None
        folders, origin = list(spec.submodule_search_locations or []), spec.origin
    return Path(origin) if origin else None


def _version(package: str) -> str:
    try:
        return metadata.version(_DISTRIBUTIONS.get(package, package))
    except metadata.PackageNotFoundError:
        return str(
            [metadata.version(one) for one in metadata.packages_distributions().get(package, [])]
        )


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        above = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
        base = ".".join([*above, *filter(None, [node.module])])
        yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


@cache
def _inspect(module: str) -> tuple[str, frozenset[str]]:
    """What stands for a module, and the modules that it imports."""
    top = module.split(".")[0]
    if top in sys.stdlib_module_names or module == "desip":
        return "", frozenset()
    home = _source(top)
    if top != "desip" and home and any(home.is_relative_to(folder) for folder in _INSTALLED):
        return (_version(top), frozenset()) if module == top else ("", frozenset([top]))
    if (path := _source(module)) is None:
        return "", frozenset()
    if path.suffix != ".py":
        return file_digest(path), frozenset()
    tree, imported = ast.parse(path.read_bytes(), path), set[str]()
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(tree):
        imported.update(_imports(node, package))
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
    return digest(ast.dump(tree)), frozenset(imported)


@cache
def fingerprint(*import_paths: str) -> str:
    """Covers these modules and all that they import: own code by syntax, libraries by version."""
    found: dict[str, str] = {}
    pending = [path.split(":")[0] for path in import_paths]
    while pending:
        if (module := pending.pop()) not in found:
            found[module], imported = _inspect(module)
            # In `package.module.Class`, the module is one of the parents.
            pending += [*imported, *filter(None, [module.rpartition(".")[0]])]
    return digest(sorted(item for item in found.items() if item[1]))
