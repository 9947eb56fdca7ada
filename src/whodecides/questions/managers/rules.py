"""What this question's rules take from the settings."""

from whodecides.plugins import is_reference, split_reference
from whodecides.questions.managers.settings import RivalSettings
from whodecides.user_files import UserFiles


def own_managers(settings: RivalSettings) -> UserFiles:
    files = {split_reference(name)[0] for name in settings.managers if is_reference(name)}
    return UserFiles("delegation_managers.managers", sorted(files))
