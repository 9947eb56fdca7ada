"""Rewrites config/config.yaml and docs/settings.md from the schema."""

from whodecides._support.files import write_text
from whodecides.config import Config
from whodecides.config.reference import config_file, settings_page

write_text("config/config.yaml", config_file(Config()))
write_text("docs/settings.md", settings_page(Config()))
