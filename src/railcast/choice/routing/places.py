"""Which stations and airports belong to a city."""

from collections.abc import Collection, Mapping, Sequence

from railcast.errors import InputError

SHOWN = 12


def places_of(names: Sequence[str], places: Collection[str], cities: Mapping[str, str]) -> list[str]:
    """The places named, or in a named city: by `cities` or, if not listed there, by how their name begins."""
    found: set[str] = set()
    for name in (name.strip() for name in names):
        own = [place for place in places if name and _belongs(place, name, cities)]
        if not own:
            alike = sorted(places, key=lambda place: (-len(set(place) & set(name)), place))
            raise InputError(
                "No station or airport belongs to '{name}'. The timetables have names such as {known}.",
                name=name,
                known=alike[:SHOWN],
            )
        found.update(own)
    return sorted(found)


def _belongs(place: str, name: str, cities: Mapping[str, str]) -> bool:
    if place in cities:
        return name.casefold() in (place.casefold(), cities[place].casefold())
    # Chinese runs on without a space, as in 保定东; Alderney is not in Alder.
    rest = place[len(name) : len(name) + 1]
    return place.casefold().startswith(name.casefold()) and not (rest.isascii() and rest.isalnum())
