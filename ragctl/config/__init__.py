"""What the user has chosen: the settings, the file that holds some of them, and the secrets."""

from ragctl.config.file import FILE_KEYS, config_file, read_config
from ragctl.config.passphrase import passphrase_from
from ragctl.config.settings import Settings, StrPath, absolute, collection_names, load_settings

__all__ = [
    "FILE_KEYS",
    "Settings",
    "StrPath",
    "absolute",
    "collection_names",
    "config_file",
    "load_settings",
    "passphrase_from",
    "read_config",
]
