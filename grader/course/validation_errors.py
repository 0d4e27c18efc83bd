"""Words an author's mistake as file, place and cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from grader.records.errors import CourseError, UnreadableError
from grader.records.text import excerpt, suggestion

Model = TypeVar("Model", bound=BaseModel)


def _keys_beside(model: type[BaseModel], siblings: Any) -> list[str]:
    """List the keys of the parts of the format that these sibling keys fit best."""
    schema = model.model_json_schema()
    parts = [list(part.get("properties", ())) for part in (schema, *schema.get("$defs", {}).values())]
    most = max(len(set(keys) & set(siblings)) for keys in parts)
    return list(dict.fromkeys(key for keys in parts if len(set(keys) & set(siblings)) == most for key in keys))


def _cause(error: Any, model: type[BaseModel], document: Any) -> str:
    # pydantic's path also names the members of unions, which the author never wrote.
    path, node, parent = [], document, document
    for step in error["loc"]:
        if isinstance(node, dict) and step in node:
            path.append(str(step))
            parent, node = node, node[step]
        elif isinstance(node, list) and isinstance(step, int):
            node = node[step]
    key, kind = ".".join(path), error["type"]
    if kind == "missing":
        return f"{'.'.join([*path, str(error['loc'][-1])])} is missing."
    if kind == "extra_forbidden":
        keys = _keys_beside(model, parent) if len(path) > 1 else list(model.model_fields)
        return f'"{key}" is not a setting. {suggestion(path[-1], keys)}'
    if kind == "union_tag_invalid":
        names = error["ctx"]["expected_tags"].replace("'", "").split(", ")
        return f'{key}: there is no "{error["ctx"]["tag"]}". {suggestion(error["ctx"]["tag"], names)}'
    if kind == "value_error":
        message = str(error["ctx"]["error"])
        lead = (
            f"{path[-1]} "
            if path and message.startswith(("is ", "has ", "must ", "gives "))
            else f"{key}: "
            if key
            else ""
        )
        return f"{lead}{message}"
    if kind == "string_pattern_mismatch":
        return f"{key} is {excerpt(error['input'])}; use a plain name of letters, digits, dots and hyphens."
    return f"{key or 'this'} is {excerpt(error['input'])}: {error['msg'][0].lower()}{error['msg'][1:]}."


def _complaint(where: str, cause: str) -> str:
    return f"{where}: {cause}{'' if cause.endswith(('.', '?')) else '.'}"


def validated(model: type[Model], document: Any, where: str) -> Model:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        # A misspelt key also leaves one missing, and the misspelling is the cause.
        errors = sorted(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        causes = dict.fromkeys(_complaint(where, _cause(each, model, document)) for each in errors[:4])
        raise CourseError("\n".join(causes)) from None


@contextmanager
def blaming(where: str) -> Iterator[None]:
    """Report a failed cross-check as a fault at this place in the course."""
    try:
        yield
    except UnreadableError as error:
        raise CourseError(error.located(where)) from None
    except ValueError as error:
        raise CourseError(_complaint(where, str(error))) from None
