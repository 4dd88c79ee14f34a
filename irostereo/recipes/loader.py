"""Turns a recipe's name or TOML file, plus overrides, into checked settings."""

import difflib
import json
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

import tomli_w
from pydantic import BaseModel, ValidationError

from irostereo.errors import RecipeError
from irostereo.recipes.schema import Recipe
from irostereo.systems.registry import AnySystem

Table = dict[str, Any]

BUILT_IN = Path(__file__).parent
_KINDS = {get_args(kind.model_fields["kind"].annotation)[0]: kind for kind in get_args(AnySystem)}


def recipe_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_recipe(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """Read a built-in recipe or a file. `overrides` maps dotted keys to their new values."""
    return overridden(_validated(_read_table(source), str(source)), overrides or {})


def overridden(recipe: Recipe, overrides: Mapping[str, Any]) -> Recipe:
    table = recipe.model_dump(mode="json")
    # Encoders first, so that `layers` holds in whichever order the two are given.
    for key, value in sorted(overrides.items(), key=lambda pair: not pair[0].endswith("encoder")):
        _assign(table, key, str(value) if isinstance(value, Path) else value)
    result = _validated(table, recipe.name)
    for_language(result, "any other")  # checks the non_english tables now
    return result


def for_language(recipe: Recipe, lang: str) -> Recipe:
    """The recipe with each system's `non_english` table applied, if `lang` calls for it."""
    table = recipe.model_dump(mode="json")
    for name, system in table["systems"].items():
        changes = system.pop("non_english")
        if lang != "en":
            # Here a system's `layers` is meant for both of its encoders.
            layers = {key: system[key] for key in system.keys() & {"layers"}}
            table["systems"][name] = _merged(system, layers | changes)
    return _validated(table, recipe.name)


def parse_assignment(text: str) -> tuple[str, Any]:
    """Split KEY=VALUE. The value is TOML, and anything that is not is taken as a string."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise RecipeError(f"expected KEY=VALUE, got {text!r}")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()


def toml_value(value: object) -> str:
    """On one line, as `--set` takes it; tomli-w writes only whole documents."""
    if isinstance(value, Mapping):
        pairs = (f"{json.dumps(key)} = {toml_value(inner)}" for key, inner in value.items())
        return f"{{{', '.join(pairs)}}}"
    return json.dumps(value, ensure_ascii=False, default=str)


def as_toml(recipe: Recipe) -> str:
    """Every setting spelt out, as a file that `load_recipe` reads back."""
    return tomli_w.dumps(recipe.model_dump(mode="json", exclude_none=True))


def _read_table(source: str | Path) -> Table:
    path = BUILT_IN / f"{source}.toml" if source in recipe_names() else Path(source)
    if not path.is_file():
        names = ", ".join(recipe_names())
        raise RecipeError(f"{source}: neither a recipe file nor one of the recipes {names}")
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise RecipeError(f"{path}: {error}") from error
    table = {"name": path.stem, **_merged(_built_in(table.pop("extends", None), path), table)}
    systems = table.get("systems")
    for name, system in systems.items() if isinstance(systems, dict) else ():
        if isinstance(system, dict) and "extends" in system:
            base = _built_in(system.pop("extends"), path)["systems"]
            table["systems"][name] = _merged(next(iter(base.values())), system)
    return table


def _built_in(name: object, wanted_by: Path) -> Table:
    if name is None:
        return {}
    if name not in recipe_names():
        raise RecipeError(f"{wanted_by}: extends {name!r}{_nearest(str(name), recipe_names())}")
    return {key: value for key, value in _read_table(str(name)).items() if key != "name"}


def _merged(base: Table, changes: Table) -> Table:
    merged = dict(base)
    if "layers" in base and _encoder_name(base | changes) != _encoder_name(base):
        # The cut was chosen for the encoder that is being replaced.
        changes = {"layers": "all", **changes}
    if "non_english" in base:
        # What the user sets holds for every language.
        merged["non_english"] = _without(base["non_english"], changes)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(merged.get(key), dict) and key != "members"
        merged[key] = _merged(merged[key], value) if nested else value
    return merged


def _encoder_name(table: Table) -> str:
    return str(table.get("encoder")).partition("@")[0]


def _without(table: Table, changes: Table) -> Table:
    """`table` less the values that `changes` sets, however deep."""
    kept = {}
    for key, value in table.items():
        if key not in changes:
            kept[key] = value
        elif isinstance(value, dict) and isinstance(changes[key], dict) and key != "members":
            kept[key] = _without(value, changes[key])
    return kept


def _assign(table: Table, key: str, value: object) -> None:
    """A key is the recipe's own, or one system's (`name.key`), or that of every system with it."""
    if key in table and key != "systems":
        table.update(_merged({key: table[key]}, {key: value}))
        return
    first, _, rest = key.partition(".")
    if first in table and first != "systems" and first not in table["systems"]:
        _assign(table, first, _nested(rest.split("."), value))
        return
    systems = table["systems"]
    path = key.removeprefix("systems.").split(".")
    names = [path.pop(0)] if path[0] in systems and len(path) > 1 else list(systems)
    is_open_table = len(path) > 1 and path[0] in ("members", "non_english")
    if path[0] == "members" or is_open_table:
        # Every system has these tables, so what goes into them says which system is meant.
        wanted = path[1:2] or (list(value) if isinstance(value, dict) else [])
        meant = [name for name in names if set(wanted) <= set(_accepted(systems[name], path[0]))]
        names = meant or names[:1]
    else:
        names = [name for name in names if ".".join(path) in _keys(systems[name])]
    if not names:
        known = [*table, *(known for system in systems.values() for known in _keys(system))]
        raise RecipeError(f"{table['name']}: unknown key {key!r}{_nearest(key, known)}")
    change = _nested(path, value)
    for name in names:
        if is_open_table and path[0] == "members":
            systems[name]["members"].update(change["members"])
        else:
            systems[name] = _merged(systems[name], change)


def _nested(path: list[str], value: Any) -> Any:
    for part in reversed(path):
        value = {part: value}
    return value


def _accepted(system: Table, table: str) -> Iterable[str]:
    return _KINDS[system["kind"]].known_members if table == "members" else system


def _keys(table: Table) -> Iterator[str]:
    for key, value in table.items():
        yield key
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _keys(value))


def _nearest(key: str, known: Iterable[str]) -> str:
    known = list(known)
    longer = [name for name in known if name.endswith(f".{key}")]
    return f"; did you mean {(longer or difflib.get_close_matches(key.lower(), known, 1, 0))[0]!r}?"


def _validated(table: Table, origin: str) -> Recipe:
    try:
        return Recipe.model_validate(table)
    except ValidationError as error:
        problems = error.errors()
        # A misspelt key also shows up as a missing one, and the spelling is the cause.
        problem = next(
            (found for found in problems if found["type"] == "extra_forbidden"), problems[0]
        )
    place = [str(part) for part in problem["loc"]]
    owner: type[BaseModel] = Recipe
    inner = place
    if len(place) > 2 and place[2] in _KINDS:
        owner, inner = _KINDS[place.pop(2)], place[2:]
    if problem["type"] == "extra_forbidden":
        for part in inner[:-1]:
            annotation: Any = owner.model_fields[part].annotation
            owner = (get_args(annotation) or [annotation])[0]
        hint = _nearest(place[-1], owner.model_fields)
        raise RecipeError(f"{origin}: unknown key {'.'.join(place)!r}{hint}")
    if problem["type"] == "union_tag_not_found":
        raise RecipeError(f"{origin}: {'.'.join(place)} needs `kind` or `extends`")
    cause = problem["msg"].removeprefix("Value error, ")
    given = "" if isinstance(problem["input"], dict) else f", not {problem['input']!r}"
    raise RecipeError(f"{origin}: {'.'.join(place) or 'recipe'}: {cause}{given}")
