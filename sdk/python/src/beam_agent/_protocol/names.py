"""The names of agents: Beam IDs, addresses, and the IDs that stand in for addresses."""

import re

_BEAM_ID = re.compile(r"[a-z0-9_-]{1,63}@([a-z0-9_-]{1,63}\.)?beam\.directory")
# The last label is no number, or the domain would be an IP address.
_ADDRESS = re.compile(
    r"[a-z0-9_-]{1,63}@(?=.{1,58}$)([a-z0-9][a-z0-9-]*\.)+(?![0-9]+$)[a-z0-9][a-z0-9-]*"
)
_STAND_IN = re.compile(r"([^@]+)@via--([^.]+)\.beam\.directory")


def tidy(name: str) -> str:
    """The name as a directory spells it. A domain may be written with a final dot."""
    name = name.strip().lower()
    return name[:-1] if name.endswith(".") and is_address(name[:-1]) else name


def is_beam_id(name: str) -> bool:
    return bool(_BEAM_ID.fullmatch(name))


def is_address(name: str) -> bool:
    is_reserved = name.endswith(("@beam.directory", ".beam.directory"))
    return not is_reserved and bool(_ADDRESS.fullmatch(name))


def agent_of(name: str) -> str:
    """The part before the `@`, which all names of one agent share."""
    return name.partition("@")[0]


def true_name(name: str) -> str:
    """The address that a stand-in is for, and any other name as it is."""
    if parts := _STAND_IN.fullmatch(name):
        address = f"{parts[1]}@{parts[2].replace('_', '.')}"
        if is_address(address):
            return address
    return name


def can_mean(beam_id: str, name: str) -> bool:
    """Whether `beam_id` may be that of the agent `name`. An address does not tell the org."""
    if is_address(name):
        return is_beam_id(beam_id) and agent_of(beam_id) == agent_of(name)
    return beam_id == name
