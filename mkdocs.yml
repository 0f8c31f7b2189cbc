site_name: hiercluster

theme:
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      custom_templates: docs/.templates
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warn_missing_types: false, ignore_init_summary: true }
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - Manual:
      - guide.md
      - migrating.md
      - tree-models.md
      - kmeans.md
      - trees.md
      - thresholds.md
      - distances.md
      - scale.md
      - dask.md
      - performance.md
      - architecture.md
  - API reference:
      - reference/hierarchy.md
      - reference/estimators.md
      - reference/clusters.md
      - reference/distance.md
      - reference/plot.md
      - reference/settings.md
