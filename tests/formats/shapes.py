"""The stored format as plain data: the fields of each record, and what each may hold."""

from msgspec import inspect

from towpath.model.archive import Manifest
from towpath.model.dossier import Dossier
from towpath.model.events import ProjectEvent, RunEvent
from towpath.model.jobs import TurnJob

ROOTS = {"run": RunEvent, "project": ProjectEvent, "dossier": Dossier, "manifest": Manifest, "job": TurnJob}
NEEDED = " is needed"


def shapes():
    """Sorted statements. In a later format all of them hold, but that a field may cease to be needed."""
    said = set()
    for name, kind in ROOTS.items():
        _describe(name, inspect.type_info(kind), said)
    return sorted(said)


def _describe(place, kind, said):
    match kind:
        case inspect.Metadata():
            _describe(place, kind.type, said)
        case inspect.UnionType():
            for option in kind.types:
                _describe(place, option, said)
        case inspect.LiteralType():
            said.update(f"{place} may be {value!r}" for value in kind.values)
        case inspect.DictType():
            _describe(f"{place}[key]", kind.key_type, said)
            _describe(f"{place}[]", kind.value_type, said)
        case inspect.CollectionType():
            _describe(f"{place}[]", kind.item_type, said)
        case inspect.TupleType():
            for number, item in enumerate(kind.item_types):
                _describe(f"{place}[{number}]", item, said)
        case inspect.StructType() | inspect.DataclassType():
            _describe_record(place, kind, said)
        case _:
            said.add(f"{place} may be {type(kind).__name__.removesuffix('Type').lower()}")


def _describe_record(place, kind, said):
    name = getattr(kind, "tag", None) or kind.cls.__name__
    said.add(f"{place} may be {name}")
    if (exists := f"{name} exists") not in said:
        said.add(exists)
        for field in kind.fields:
            said.update([f"{name}.{field.encode_name}{NEEDED}"] * field.required)
            _describe(f"{name}.{field.encode_name}", field.type, said)
