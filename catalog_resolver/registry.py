"""Finds the back end of each type of catalog."""

from importlib.metadata import entry_points

from catalog_resolver.protocol import Catalog
from lineage_mesh.model.errors import ConfigError

GROUP = "lineage_mesh.catalogs"


def backend(kind: str) -> type[Catalog]:
    """Raises ConfigError."""
    known = entry_points(group=GROUP)
    if kind not in known.names:
        raise ConfigError(f"there is no catalog of type {kind!r}; there are {', '.join(sorted(known.names))}")
    entry = known[kind]
    try:
        found = entry.load()
    except Exception as error:
        if isinstance(error, ImportError) and entry.module.startswith(f"{__package__}."):
            raise ConfigError(f"this type needs more packages: in a clone, pip install '.[{kind}]'") from None
        raise ConfigError(f"{entry.value} cannot be loaded: {type(error).__name__}: {error}") from None
    if not (isinstance(found, type) and issubclass(found, Catalog)):
        raise ConfigError(f"{entry.value} is not a subclass of catalog_resolver.protocol.Catalog")
    return found
