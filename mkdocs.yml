# The manual as a site, in site/:  uv run --group docs mkdocs build
site_name: whodecides
extra_css: [site.css]
strict: true
use_directory_urls: false # so that site/index.html opens without a server
exclude_docs: "*.py"
hooks: [docs/site_hooks.py] # adds the README and the reference, and makes the menu
validation:
  anchors: warn
  unrecognized_links: warn
theme:
  name: readthedocs
  highlightjs: false # it would be fetched from the web
  titles_only: true
markdown_extensions:
  - pymdownx.superfences
  - pymdownx.highlight: { noclasses: true }
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            docstring_options:
              returns_multiple_items: false
              warn_missing_types: false
              warn_unknown_params: false # it cannot see the arguments of a pydantic model
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_toc_entry: false
            show_source: false
