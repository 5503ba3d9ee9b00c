"""All that one agent keeps for sealing."""

from .._directory.directory import Directory
from .call_keys import CallKeys, ReplySeals
from .folder import Folder
from .keyring import Keyring
from .pins import Pins


class SealingStore:
    def __init__(self, folder: Folder, directory: Directory, keep_keys_days: float) -> None:
        self.folder = folder
        self.keyring = Keyring(folder, keep_keys_days)
        self.pins = Pins(folder, directory)
        self.calls = CallKeys(folder)
        self.replies = ReplySeals(folder)
